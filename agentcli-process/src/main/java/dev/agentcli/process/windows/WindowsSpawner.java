package dev.agentcli.process.windows;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import com.sun.jna.WString;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Pipe;
import dev.agentcli.process.os.Pipes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Starts a child by {@code CreateProcessW}, which inherits its three pipes and no other handle. */
record WindowsSpawner(Kernel32 kernel) {
  private static final int HANDLE_FLAG_INHERIT = 1;
  private static final long ATTRIBUTE_HANDLE_LIST = 0x20002;
  private static final long ATTRIBUTE_JOB_LIST = 0x2000D;
  private static final int ATTRIBUTE_LIST_BYTES = 1024;
  private static final int CREATE_UNICODE_ENVIRONMENT = 0x400;
  private static final int EXTENDED_STARTUPINFO_PRESENT = 0x80000;
  private static final int CREATE_NO_WINDOW = 0x8000000;
  private static final int STARTF_USESTDHANDLES = 0x100;

  // The layout of STARTUPINFOEXW.
  private static final int STARTUP_BYTES = 112;
  private static final int STARTUP_FLAGS = 60;
  private static final int STARTUP_HANDLES = 80;
  private static final int STARTUP_ATTRIBUTES = 104;

  /** The child is born inside the job, if one is given, so it never runs outside it. */
  WindowsChild spawn(Invocation invocation, String commandLine, Optional<Job> job)
      throws IOException {
    List<WindowsPipe> ours = new ArrayList<>();
    List<WindowsPipe> theirs = new ArrayList<>();
    try {
      for (int stream = 0; stream < 3; stream++) {
        List<WindowsPipe> ends = WindowsPipe.create(kernel);
        ours.add(ends.get(stream == 0 ? 1 : 0));
        theirs.add(ends.get(stream == 0 ? 0 : 1));
      }
      long[] streams = theirs.stream().mapToLong(WindowsPipe::handle).toArray();
      long[] process = create(invocation, commandLine, streams, job);
      kernel.CloseHandle(process[1]);
      Pipes pipes = new Pipes(ours.get(0), ours.get(1), ours.get(2));
      return new WindowsChild(kernel, process[0], Integer.toUnsignedLong((int) process[2]), pipes);
    } catch (IOException | RuntimeException | Error e) {
      ours.forEach(Pipe::close);
      throw e;
    } finally {
      theirs.forEach(Pipe::close);
    }
  }

  /** Returns a PROCESS_INFORMATION: the process's handle, its thread's handle, and their ids. */
  private long[] create(
      Invocation invocation, String commandLine, long[] streams, Optional<Job> job)
      throws IOException {
    try (Memory attributes = new Memory(ATTRIBUTE_LIST_BYTES);
        Memory startup = new Memory(STARTUP_BYTES);
        Memory jobs = new Memory(Long.BYTES)) {
      startup.clear();
      startup.setInt(0, STARTUP_BYTES);
      startup.setInt(STARTUP_FLAGS, STARTF_USESTDHANDLES);
      startup.write(STARTUP_HANDLES, streams, 0, streams.length);
      startup.setPointer(STARTUP_ATTRIBUTES, attributes);
      long[] size = {ATTRIBUTE_LIST_BYTES};
      check(invocation, kernel.InitializeProcThreadAttributeList(attributes, 2, 0, size));
      try {
        check(
            invocation, add(attributes, ATTRIBUTE_HANDLE_LIST, startup.share(STARTUP_HANDLES), 3));
        if (job.isPresent()) {
          jobs.setLong(0, job.get().handle());
          check(invocation, add(attributes, ATTRIBUTE_JOB_LIST, jobs, 1));
        }
        for (long stream : streams) {
          check(
              invocation,
              kernel.SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));
        }
        long[] process = new long[3];
        check(
            invocation,
            kernel.CreateProcessW(
                new WString(invocation.program().toString()),
                (commandLine + "\0").toCharArray(),
                null,
                null,
                true,
                CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT | CREATE_NO_WINDOW,
                environmentBlock(invocation.environment()),
                new WString(invocation.directory().toString()),
                startup,
                process));
        return process;
      } finally {
        kernel.DeleteProcThreadAttributeList(attributes);
      }
    }
  }

  private boolean add(Pointer list, long attribute, Pointer handles, long count) {
    return kernel.UpdateProcThreadAttribute(
        list, 0, attribute, handles, count * Long.BYTES, null, null);
  }

  /** Windows wants the names in order, and few programs start without SystemRoot. */
  private static char[] environmentBlock(Map<String, String> environment) {
    Map<String, String> sorted =
        new TreeMap<>(Comparator.comparing(name -> name.toUpperCase(Locale.ROOT)));
    sorted.putAll(environment);
    sorted.putIfAbsent("SystemRoot", WindowsPlatform.systemRoot());
    StringBuilder block = new StringBuilder();
    sorted.forEach((name, value) -> block.append(name).append('=').append(value).append('\0'));
    return block.append('\0').toString().toCharArray();
  }

  private void check(Invocation invocation, boolean succeeded) throws IOException {
    WindowsError.check(kernel, succeeded, "Cannot run " + invocation.program());
  }
}
