package dev.agentcli.process.windows;

import com.sun.jna.Library;
import com.sun.jna.Pointer;
import com.sun.jna.WString;
import org.jspecify.annotations.Nullable;

/** The calls into 64-bit Windows. A handle is a long, and a BOOL is false when it is 0. */
interface Kernel32 extends Library {
  boolean CreatePipe(long[] read, long[] write, @Nullable Pointer security, int size);

  boolean SetHandleInformation(long handle, int mask, int flags);

  boolean PeekNamedPipe(
      long pipe, @Nullable Pointer buffer, int size, int[] read, int[] waiting, int[] left);

  boolean ReadFile(long file, byte[] bytes, int size, int[] read, @Nullable Pointer overlapped);

  boolean WriteFile(long file, byte[] bytes, int size, int[] written, @Nullable Pointer overlapped);

  boolean CancelIoEx(long file, @Nullable Pointer overlapped);

  boolean CloseHandle(long handle);

  long CreateJobObjectW(@Nullable Pointer security, @Nullable WString name);

  boolean SetInformationJobObject(long job, int kind, int[] information, int size);

  boolean QueryInformationJobObject(
      long job, int kind, int[] information, int size, @Nullable Pointer written);

  boolean TerminateJobObject(long job, int exitCode);

  boolean InitializeProcThreadAttributeList(Pointer list, int count, int flags, long[] size);

  boolean UpdateProcThreadAttribute(
      Pointer list,
      int flags,
      long attribute,
      Pointer value,
      long size,
      @Nullable Pointer previous,
      @Nullable Pointer written);

  void DeleteProcThreadAttributeList(Pointer list);

  boolean CreateProcessW(
      WString program,
      char[] commandLine,
      @Nullable Pointer processSecurity,
      @Nullable Pointer threadSecurity,
      boolean inheritHandles,
      int flags,
      char[] environment,
      WString directory,
      Pointer startup,
      long[] process);

  int WaitForSingleObject(long handle, int millis);

  boolean GetExitCodeProcess(long process, int[] code);

  boolean TerminateProcess(long process, int exitCode);

  int FormatMessageW(
      int flags,
      @Nullable Pointer source,
      int error,
      int language,
      char[] text,
      int size,
      @Nullable Pointer arguments);
}
