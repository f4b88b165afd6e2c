package dev.agentcli.process.sandbox;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** The filters of system calls that close what a sandbox's file rules leave open. */
final class Seccomp {
  /** A call's numbers on x86-64 and on ARM64, where -1 means that there is none. */
  record Call(int x86, int arm) {
    int number(String architecture) {
      return architecture.equals(ARM) ? arm : x86;
    }
  }

  static final Call PRCTL = new Call(157, 167);
  static final Call CAPSET = new Call(126, 91);

  private static final String ARM = "aarch64";
  private static final Call SOCKET = new Call(41, 198);
  private static final Call SOCKETPAIR = new Call(53, 199);
  private static final Call IOCTL = new Call(16, 29);
  private static final Call OPEN = new Call(2, -1);
  private static final Call OPENAT = new Call(257, 56);
  private static final Call OPENAT2 = new Call(437, 437);
  private static final List<Call> KEYRING = calls(248, 217, 249, 218, 250, 219);
  private static final List<Call> IO_URING = calls(425, 425, 426, 426, 427, 427);
  private static final List<Call> TRUNCATE = calls(76, 45);
  private static final List<Call> MODE = calls(90, -1, 91, 52, 268, 53);
  private static final List<Call> OWNER = calls(92, -1, 93, 55, 94, -1, 260, 54);
  private static final List<Call> TIMES = calls(132, -1, 235, -1, 261, -1, 280, 88);
  private static final List<Call> XATTR = calls(188, 5, 189, 6, 190, 7, 197, 14, 198, 15, 199, 16);
  private static final List<Call> SHARED_MEMORY = calls(29, 194, 30, 196, 31, 195);
  private static final List<Call> SEMAPHORES = calls(64, 190, 65, 193, 66, 191, 220, 192);
  private static final List<Call> QUEUES =
      calls(68, 186, 69, 189, 70, 188, 71, 187, 240, 180, 241, 181);

  /** From fchmodat2 on. Libraries fall back from these, and any may change a file in a new way. */
  private static final int FIRST_UNKNOWN = 452;

  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  private static final int AF_NETLINK = 16;
  private static final int AF_VSOCK = 40;
  private static final int SOCK_STREAM = 1;
  private static final int SOCK_SEQPACKET = 5;
  private static final int O_ACCMODE = 3;
  private static final int O_TRUNC = 0x200;

  /** The requests that only ask about a descriptor or set its own flags. */
  private static final int[] PLAIN_IOCTLS = {
    0x5401, 0x5413, 0x540F, 0x541B, 0x5421, 0x5450, 0x5451
  };

  private static final int ALLOW = 0x7fff0000;
  private static final int PRETEND = 0x00050000;
  private static final int EPERM = PRETEND | 1;
  private static final int ENOTTY = PRETEND | 25;
  private static final int ENOSYS = PRETEND | 38;

  private static final int LOAD = 0x20;
  private static final int AND = 0x54;
  private static final int IF_EQUAL = 0x15;
  private static final int IF_AT_LEAST = 0x35;
  private static final int RETURN = 0x06;

  private record Instruction(int code, int ifTrue, int ifFalse, int value) {}

  private final List<Instruction> program = new ArrayList<>();

  private final String architecture;

  private Seccomp(String architecture) throws IOException {
    this.architecture = architecture;
    boolean arm = architecture.equals(ARM);
    if (!arm && !architecture.equals("amd64")) {
      throw new IOException("there is no system call filter for " + architecture);
    }
    // Another ABI has other numbers for the same calls.
    add(LOAD, 0, 0, 4);
    add(IF_EQUAL, 1, 0, arm ? 0xC00000B7 : 0xC000003E);
    add(RETURN, 0, 0, ENOSYS);
    add(LOAD, 0, 0, 0);
    add(IF_AT_LEAST, 0, 1, FIRST_UNKNOWN);
    add(RETURN, 0, 0, ENOSYS);
    answer(KEYRING, EPERM);
    answer(IO_URING, ENOSYS);
  }

  /** For a command in namespaces of its own, which the keyring and vsock are not part of. */
  static byte[] withNamespaces(String architecture) throws IOException {
    Seccomp filter = new Seccomp(architecture);
    filter.byArgument(SOCKET, 0, -1, EPERM, ALLOW, AF_VSOCK);
    return filter.bytes();
  }

  /** For a command under Landlock, which rules neither sockets nor a file's attributes. */
  static byte[] withoutNamespaces(String architecture, boolean network) throws IOException {
    Seccomp filter = new Seccomp(architecture);
    for (List<Call> calls :
        List.of(TRUNCATE, MODE, OWNER, XATTR, SHARED_MEMORY, SEMAPHORES, QUEUES)) {
      filter.answer(calls, EPERM);
    }
    // So that touch can still make a temp file.
    filter.answer(TIMES, PRETEND);
    filter.answer(List.of(OPENAT2), ENOSYS);
    // Before Linux 6.2, opening a file to read it could truncate it.
    filter.byArgument(OPEN, 1, O_ACCMODE | O_TRUNC, EPERM, ALLOW, O_TRUNC, O_TRUNC | O_ACCMODE);
    filter.byArgument(OPENAT, 2, O_ACCMODE | O_TRUNC, EPERM, ALLOW, O_TRUNC, O_TRUNC | O_ACCMODE);
    filter.byArgument(IOCTL, 1, -1, ALLOW, ENOTTY, PLAIN_IOCTLS);
    // One of a pair of datagram sockets can send to any path.
    filter.byArgument(SOCKETPAIR, 1, 0xf, ALLOW, EPERM, SOCK_STREAM, SOCK_SEQPACKET);
    filter.byArgument(SOCKET, 0, -1, network ? ALLOW : EPERM, EPERM, AF_INET, AF_INET6, AF_NETLINK);
    return filter.bytes();
  }

  private static List<Call> calls(int... pairs) {
    List<Call> calls = new ArrayList<>();
    for (int i = 0; i < pairs.length; i += 2) {
      calls.add(new Call(pairs[i], pairs[i + 1]));
    }
    return List.copyOf(calls);
  }

  private void answer(List<Call> calls, int action) {
    for (Call call : calls) {
      add(IF_EQUAL, 0, 1, call.number(architecture));
      add(RETURN, 0, 0, action);
    }
  }

  /** Decides a call by whether the masked low half of one argument has one of the values. */
  private void byArgument(Call call, int index, int mask, int ifAny, int otherwise, int... values) {
    add(IF_EQUAL, 0, values.length + 4, call.number(architecture));
    add(LOAD, 0, 0, 16 + 8 * index);
    add(AND, 0, 0, mask);
    for (int i = 0; i < values.length; i++) {
      add(IF_EQUAL, values.length - i, 0, values[i]);
    }
    add(RETURN, 0, 0, otherwise);
    add(RETURN, 0, 0, ifAny);
  }

  private void add(int code, int ifTrue, int ifFalse, int value) {
    program.add(new Instruction(code, ifTrue, ifFalse, value));
  }

  private byte[] bytes() {
    add(RETURN, 0, 0, ALLOW);
    ByteBuffer bytes = ByteBuffer.allocate(8 * program.size()).order(ByteOrder.LITTLE_ENDIAN);
    for (Instruction each : program) {
      bytes
          .putShort((short) each.code)
          .put((byte) each.ifTrue)
          .put((byte) each.ifFalse)
          .putInt(each.value);
    }
    return bytes.array();
  }
}
