package dev.agentcli.internal.host;

import dev.agentcli.Question;
import dev.agentcli.internal.io.Text;
import dev.agentcli.spi.Field;
import dev.agentcli.spi.Out;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts the fields of one request to the handler, one after another. */
public final class Questions {
  private final HostCalls calls;
  private final @Nullable Consumer<? super Question> handler;
  private final String id;
  private final List<Field> fields;
  private final BiConsumer<Optional<List<List<String>>>, Out> reply;
  private final List<List<String>> answers = new ArrayList<>();

  public Questions(
      HostCalls calls,
      @Nullable Consumer<? super Question> handler,
      String id,
      List<Field> fields,
      BiConsumer<Optional<List<List<String>>>, Out> reply) {
    this.calls = calls;
    this.handler = handler;
    this.id = id;
    this.fields = List.copyOf(fields);
    this.reply = reply;
  }

  public void askNext(Out out) {
    Consumer<? super Question> asked = handler;
    if (asked == null || answers.size() == fields.size()) {
      reply.accept(asked == null ? Optional.empty() : Optional.of(answers), out);
      return;
    }
    Field field = fields.get(answers.size());
    calls.<Optional<List<String>>>open(
        id,
        pending -> asked.accept(new Asked(pending, field)),
        why -> Optional.empty(),
        (answer, later) -> {
          if (answer.isEmpty()) {
            reply.accept(Optional.empty(), later);
          } else {
            answers.add(answer.get());
            askNext(later);
          }
        });
  }

  private record Asked(HostCall<Optional<List<String>>> pending, Field field) implements Question {
    @Override
    public String text() {
      return field.text();
    }

    @Override
    public String title() {
      return field.title();
    }

    @Override
    public List<Choice> choices() {
      return field.choices();
    }

    @Override
    public boolean allowsMany() {
      return field.allowsMany();
    }

    @Override
    public boolean allowsOther() {
      return field.allowsOther();
    }

    @Override
    public boolean isOptional() {
      return field.isOptional();
    }

    @Override
    public CompletionStage<Void> withdrawn() {
      return pending.withdrawn();
    }

    @Override
    public void answer(String... given) {
      if (given.length == 0 ? !isOptional() : given.length > 1 && !allowsMany()) {
        throw new IllegalArgumentException("This question takes one answer, not " + given.length);
      }
      List<String> labels = choices().stream().map(Choice::label).toList();
      for (String answer : given) {
        if (!labels.contains(answer) && !(allowsOther() && field.accepts().test(answer))) {
          throw new IllegalArgumentException(
              allowsOther()
                  ? "That is not the kind of value that is asked for"
                  : "The answer must be one of " + labels);
        }
      }
      pending.answer(Optional.of(Stream.of(given).map(Text::wellFormed).toList()));
    }

    @Override
    public void decline() {
      pending.answer(Optional.empty());
    }

    @Override
    public String toString() {
      return "Question[" + choices().size() + " choices]";
    }
  }
}
