package dev.agentcli.process.windows;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/** A Job Object that no process can leave. Windows kills its processes when the JVM has gone. */
record Job(Kernel32 kernel, long handle) {
  private static final int BASIC_ACCOUNTING = 1;
  private static final int PROCESS_ID_LIST = 3;
  private static final int EXTENDED_LIMITS = 9;
  private static final int KILL_ON_JOB_CLOSE = 0x2000;

  // Sizes of the structures, and places in them, counted in ints.
  private static final int LIMITS_SIZE = 36;
  private static final int LIMIT_FLAGS = 4;
  private static final int ACCOUNTING_SIZE = 12;
  private static final int ACTIVE_PROCESSES = 10;
  private static final int ID_LIST_SIZE = 2048;

  static Job create(Kernel32 kernel) throws IOException {
    Job job = new Job(kernel, kernel.CreateJobObjectW(null, null));
    WindowsError.check(kernel, job.handle != 0, "Cannot make a Job Object");
    int[] limits = new int[LIMITS_SIZE];
    limits[LIMIT_FLAGS] = KILL_ON_JOB_CLOSE;
    try {
      WindowsError.check(
          kernel,
          kernel.SetInformationJobObject(
              job.handle, EXTENDED_LIMITS, limits, LIMITS_SIZE * Integer.BYTES),
          "Cannot set up a Job Object");
      return job;
    } catch (IOException e) {
      job.close();
      throw e;
    }
  }

  void terminate() {
    kernel.TerminateJobObject(handle, WindowsChild.KILLED);
  }

  boolean isEmpty() {
    int[] accounting = new int[ACCOUNTING_SIZE];
    return query(BASIC_ACCOUNTING, accounting) && accounting[ACTIVE_PROCESSES] == 0;
  }

  /** The list has two counts and then 64 bits for each id. It is filled as far as it fits. */
  List<Long> pids() {
    int[] list = new int[ID_LIST_SIZE];
    query(PROCESS_ID_LIST, list);
    return IntStream.rangeClosed(1, list[1])
        .mapToObj(i -> Integer.toUnsignedLong(list[2 * i]))
        .toList();
  }

  private boolean query(int kind, int[] answer) {
    return kernel.QueryInformationJobObject(
        handle, kind, answer, answer.length * Integer.BYTES, null);
  }

  void close() {
    kernel.CloseHandle(handle);
  }
}
