package io.penstock.actuate;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.OperationArgumentResolver;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;

/**
 * Gives the endpoint's write operation all the fields of a request. Actuator passes only those that the method declares,
 * so a misspelt one would vanish, and {@code pause} would then pause everything.
 */
final class WholeRequestAdvisor implements OperationInvokerAdvisor {

    /** The name of the operation's selector, which actuator keeps in one map with the fields. */
    private static final String PATH = "listenerAndOperation";

    /** The fields of the body and of the query. Those sent as null are kept apart. */
    record Fields(Map<String, String> byName, Set<String> sentAsNull) {}

    @Override
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (type != OperationType.WRITE
                || parameters.stream().noneMatch(parameter -> parameter.getType() == Fields.class)) {
            return invoker;
        }
        return context -> {
            Map<String, String> fields = new LinkedHashMap<>();
            Set<String> sentAsNull = new TreeSet<>();
            context.getArguments().forEach((name, value) -> {
                if (value == null) {
                    sentAsNull.add(name);
                } else if (!name.equals(PATH)) {
                    fields.put(name, value.toString());
                }
            });
            // Some releases of Boot let a field replace a selector. Only the URL, which yields an array, may choose.
            String[] path = context.getArguments().get(PATH) instanceof String[] segments ? segments : new String[0];
            return invoker.invoke(new InvocationContext(
                    Objects.requireNonNull(context.resolveArgument(SecurityContext.class)),
                    Map.of(PATH, path),
                    OperationArgumentResolver.of(Fields.class, () -> new Fields(fields, sentAsNull))));
        };
    }
}
