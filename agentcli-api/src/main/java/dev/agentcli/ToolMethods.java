package dev.agentcli;

import dev.agentcli.internal.answer.AnswerClasses;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes tools of an object's annotated methods. */
final class ToolMethods {
  private ToolMethods() {}

  static List<HostTool> of(Object target) {
    // A proxy or a subclass overrides a method without its annotation. An annotated override wins.
    Map<List<Object>, Method> methods = new LinkedHashMap<>();
    types(target.getClass())
        .flatMap(type -> Stream.of(type.getDeclaredMethods()))
        .filter(method -> method.isAnnotationPresent(HostTool.Method.class) && !method.isBridge())
        .forEach(m -> methods.putIfAbsent(List.of(m.getName(), List.of(m.getParameterTypes())), m));
    if (methods.isEmpty()) {
      throw new IllegalArgumentException(
          target.getClass().getName() + " has no method with @HostTool.Method");
    }
    return methods.values().stream()
        .map(method -> tool(target, method))
        .sorted(Comparator.comparing(HostTool::name))
        .toList();
  }

  private static Stream<Class<?>> types(Class<?> type) {
    return Stream.concat(
        Stream.of(type),
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
            .flatMap(ToolMethods::types));
  }

  private static HostTool tool(Object target, Method method) {
    if (!method.trySetAccessible()) {
      throw new IllegalArgumentException(
          "Cannot call " + method + ". Open its package to the module dev.agentcli");
    }
    Map<String, Parameter> inputs = new LinkedHashMap<>();
    for (Parameter parameter : method.getParameters()) {
      if (parameter.getType() != Turn.class && inputs.put(name(parameter), parameter) != null) {
        throw new IllegalArgumentException(method + " has two parameters named " + name(parameter));
      }
    }
    HostTool.Method tool = Objects.requireNonNull(method.getAnnotation(HostTool.Method.class));
    return HostTool.of(
        tool.name().isEmpty() ? method.getName() : tool.name(),
        tool.value(),
        AnswerClasses.schemaOf(inputs),
        (input, turn) -> invoke(target, method, input, turn));
  }

  private static String name(Parameter parameter) {
    HostTool.Parameter named = parameter.getAnnotation(HostTool.Parameter.class);
    if (named != null && !named.name().isEmpty()) {
      return named.name();
    } else if (parameter.isNamePresent()) {
      return parameter.getName();
    }
    throw new IllegalArgumentException(
        "A parameter of %s has no name. Compile with -parameters, or add @HostTool.Parameter(name = ...)"
            .formatted(parameter.getDeclaringExecutable()));
  }

  private static @Nullable Object invoke(Object target, Method method, Json input, Turn turn)
      throws Exception {
    List<@Nullable Object> arguments = new ArrayList<>();
    for (Parameter parameter : method.getParameters()) {
      arguments.add(
          parameter.getType() == Turn.class
              ? turn
              : AnswerClasses.read(
                  Json.of(input.get(name(parameter))), parameter.getParameterizedType()));
    }
    try {
      return method.invoke(target, arguments.toArray());
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof Exception thrown ? thrown : e;
    }
  }
}
