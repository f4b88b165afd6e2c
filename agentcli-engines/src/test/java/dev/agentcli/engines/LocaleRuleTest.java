package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.VariableElement;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Names go between text and paths through PathText, since the JDK's ways depend on the locale. */
class LocaleRuleTest {
  @Test
  void noEngineAndNothingInTheLoopConvertsANameByTheLocale() throws IOException {
    assertThat(findings(Path.of("src/main/java"), Path.of("../agentcli-api/src/main/java")))
        .isEmpty();
  }

  @Test
  void theRuleFindsEachWayAndAllowsConstants(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("Sample.java"),
        """
        import java.nio.file.Path;
        import java.util.function.Function;
        class Sample {
          static final String NAME = "a";
          Path path = Path.of("/etc", NAME).resolve(NAME + ".json");
          String text = path.toString();
          Object joined = "in " + path;
          Object formatted = "%s".formatted(path);
          Object file = path.toFile();
          Object parsed = Path.of(text);
          Object resolved = path.resolve(text + ".json");
          Function<String, Path> reference = path::resolve;
          Object mapped = java.util.stream.Stream.of(path).map(Object::toString);
        }
        """);

    assertThat(findings(folder))
        .map(finding -> finding.split(":", -1)[1])
        .containsExactly("6", "7", "8", "9", "10", "11", "12", "13");
  }

  private static List<String> findings(Path... roots) throws IOException {
    List<Path> sources = new ArrayList<>();
    for (Path root : roots) {
      try (Stream<Path> files = Files.walk(root)) {
        files
            .filter(file -> file.getFileName().toString().matches("(?!PathText\\.)\\w+\\.java"))
            .forEach(sources::add);
      }
    }
    JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    DiagnosticCollector<JavaFileObject> problems = new DiagnosticCollector<>();
    try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, UTF_8)) {
      List<String> options =
          List.of("-proc:none", "-nowarn", "-cp", System.getProperty("java.class.path"));
      JavacTask task =
          (JavacTask)
              javac.getTask(
                  null, files, problems, options, null, files.getJavaFileObjectsFromPaths(sources));
      Iterable<? extends CompilationUnitTree> units = task.parse();
      task.analyze();
      assertThat(problems.getDiagnostics())
          .noneMatch(problem -> problem.getKind() == Diagnostic.Kind.ERROR);
      Rule rule = new Rule(Trees.instance(task));
      units.forEach(unit -> rule.scan(unit, null));
      return rule.findings;
    }
  }

  private static final class Rule extends TreePathScanner<Void, Void> {
    private static final String PATH = Path.class.getName();

    final List<String> findings = new ArrayList<>();
    private final Trees trees;

    Rule(Trees trees) {
      this.trees = trees;
    }

    @Override
    public Void visitBinary(BinaryTree sum, Void nothing) {
      if (sum.getKind() == Tree.Kind.PLUS) {
        Stream.of(sum.getLeftOperand(), sum.getRightOperand())
            .filter(this::isPath)
            .forEach(this::report);
      }
      return super.visitBinary(sum, null);
    }

    @Override
    public Void visitMethodInvocation(MethodInvocationTree call, Void nothing) {
      if (trees.getElement(getCurrentPath()) instanceof ExecutableElement method) {
        if (writesText(method)
            || (readsText(method) && !call.getArguments().stream().allMatch(this::isConstant))) {
          report(call);
        } else if (method.getSimpleName().toString().matches("format(ted)?|valueOf|append")) {
          call.getArguments().stream().filter(this::isPath).forEach(this::report);
        }
      }
      return super.visitMethodInvocation(call, null);
    }

    @Override
    public Void visitMemberReference(MemberReferenceTree reference, Void nothing) {
      if (trees.getElement(getCurrentPath()) instanceof ExecutableElement method
          && (writesText(method) || readsText(method) || printsAPath(method))) {
        report(reference);
      }
      return super.visitMemberReference(reference, null);
    }

    /** Such as Object::toString on a stream of paths. */
    private boolean printsAPath(ExecutableElement method) {
      return method.getSimpleName().toString().matches("toString|valueOf")
          && String.valueOf(trees.getTypeMirror(getCurrentPath())).contains("<" + PATH + ",");
    }

    private static boolean writesText(ExecutableElement method) {
      return method.getEnclosingElement().toString().equals(PATH)
          && method.getSimpleName().toString().matches("toString|toFile");
    }

    private static boolean readsText(ExecutableElement method) {
      return method.getEnclosingElement().toString().equals(PATH)
          && method.getParameters().stream()
              .anyMatch(parameter -> parameter.asType().toString().equals("java.lang.String"));
    }

    private boolean isPath(ExpressionTree value) {
      return String.valueOf(trees.getTypeMirror(within(value))).equals(PATH);
    }

    private boolean isConstant(ExpressionTree value) {
      return value instanceof BinaryTree sum
          ? isConstant(sum.getLeftOperand()) && isConstant(sum.getRightOperand())
          : value instanceof LiteralTree
              || (trees.getElement(within(value)) instanceof VariableElement field
                  && field.getConstantValue() != null);
    }

    private TreePath within(Tree tree) {
      return new TreePath(getCurrentPath(), tree);
    }

    private void report(Tree tree) {
      CompilationUnitTree unit = getCurrentPath().getCompilationUnit();
      long start = trees.getSourcePositions().getStartPosition(unit, tree);
      findings.add(
          "%s:%d: %s needs PathText"
              .formatted(
                  Path.of(unit.getSourceFile().toUri()).getFileName(),
                  unit.getLineMap().getLineNumber(start),
                  tree));
    }
  }
}
