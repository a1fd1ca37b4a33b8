package io.penstock.testkit;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Formats a node's storage and starts the node, in one JVM. Arguments: the properties file, then options for the
 * format command. Reflection lets the same class start any release.
 */
final class BrokerMain {
    private BrokerMain() {}

    public static void main(String[] args) throws ReflectiveOperationException {
        List<String> format = new ArrayList<>(List.of("format", "--ignore-formatted", "--config"));
        format.addAll(Arrays.asList(args));
        Class.forName("kafka.tools.StorageTool")
                .getMethod("execute", String[].class, PrintStream.class)
                .invoke(null, format.toArray(String[]::new), System.out);
        Class.forName("kafka.Kafka").getMethod("main", String[].class).invoke(null, (Object) new String[] {args[0]});
    }
}
