package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.RunningProcess;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A launcher that cannot close its forwarded port or release its session. */
class FailingLauncherTest extends TwoWayFixture {
  private static final class StuckForward implements Machine.Forward {
    @Override
    public int port() {
      return 1;
    }

    @Override
    public void close() {
      throw new AgentException("The link is gone");
    }
  }

  private final class StuckSession implements LauncherSession {
    @Override
    public Machine machine() {
      return (Machine)
          Proxy.newProxyInstance(
              Machine.class.getClassLoader(),
              new Class<?>[] {Machine.class},
              (proxy, method, arguments) ->
                  method.getName().equals("expose")
                      ? new StuckForward()
                      : method.invoke(Machine.local(), arguments));
    }

    @Override
    public RunningProcess launch(Command command) {
      return launcher.launch(command);
    }

    @Override
    public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
      return launcher.find(names, places, environment);
    }

    @Override
    public void use(List<Path> directories, boolean writable) {}

    @Override
    public <T> T reading(String kind, Supplier<T> work) {
      return work.get();
    }

    @Override
    public Cleanup release() {
      throw new AgentException("The link is gone");
    }
  }

  @Test
  void theTurnStillEndsAndItsCleanupSaysSo() throws Exception {
    Turn turn = agent().launcher(new StuckSession()).build().start("question");
    assertThat(engine.planned.get(0).hostServer().port()).isOne();

    TurnResult result = answer(turn, cli(), "Done");

    assertThat(result.text()).isEqualTo("Done");
    assertThat(result.cleanup().isClean()).isFalse();
    assertThat(Hold.all()).isEmpty();
  }
}
