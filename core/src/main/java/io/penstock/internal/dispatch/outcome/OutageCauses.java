package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.support.Causes;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Recognises the exceptions which say that a dependency is unreachable or overloaded, and so say nothing about the record.
 * It goes by class names, since most of the libraries are not on Penstock's class path.
 */
final class OutageCauses {

    private static final String WEB = "org.springframework.web.";

    private static final Set<String> TYPES = Stream.of(
                    named(
                            "java.net.",
                            "SocketException SocketTimeoutException UnknownHostException http.HttpTimeoutException"),
                    named("java.nio.channels.", "UnresolvedAddressException"),
                    named("java.util.concurrent.", "TimeoutException RejectedExecutionException"),
                    named("java.sql.", "SQLTransientConnectionException SQLNonTransientConnectionException"),
                    named("java.sql.", "SQLRecoverableException SQLTimeoutException"),
                    named("org.apache.kafka.common.errors.", "TimeoutException NetworkException DisconnectException"),
                    named("org.apache.kafka.common.errors.", "NotEnoughReplicasException"),
                    named("org.springframework.dao.", "DataAccessResourceFailureException QueryTimeoutException"),
                    named(
                            "org.springframework.dao.",
                            "RecoverableDataAccessException TransientDataAccessResourceException"),
                    named("org.springframework.transaction.", "CannotCreateTransactionException"),
                    named(WEB + "client.", "ResourceAccessException HttpClientErrorException$TooManyRequests"),
                    named(WEB + "client.HttpServerErrorException$", "BadGateway ServiceUnavailable GatewayTimeout"),
                    named(WEB + "reactive.function.client.", "WebClientRequestException"),
                    named(
                            WEB + "reactive.function.client.WebClientResponseException$",
                            "TooManyRequests BadGateway ServiceUnavailable GatewayTimeout"),
                    named("feign.FeignException$", "TooManyRequests BadGateway ServiceUnavailable GatewayTimeout"),
                    named("feign.", "RetryableException"),
                    named("io.netty.handler.timeout.", "TimeoutException"),
                    named("com.mongodb.", "MongoSocketException MongoTimeoutException"),
                    named("io.github.resilience4j.", "circuitbreaker.CallNotPermittedException"),
                    named("io.github.resilience4j.", "bulkhead.BulkheadFullException ratelimiter.RequestNotPermitted"))
            .flatMap(names -> names)
            .collect(Collectors.toUnmodifiableSet());

    /** No connection, out of resources, and PostgreSQL's shutdown and start-up. Its driver uses no subclasses. */
    private static final Pattern SQL_STATES = Pattern.compile("08...|53...|57P0[123]");

    private final List<Class<? extends Throwable>> usersTypes;

    OutageCauses(List<Class<? extends Throwable>> usersTypes) {
        this.usersTypes = usersTypes;
    }

    private static Stream<String> named(String prefix, String names) {
        return Pattern.compile(" ").splitAsStream(names).map(name -> prefix + name);
    }

    /** Subclasses and causes count too. */
    boolean isOutage(Throwable error) {
        return Causes.chain(error).stream().anyMatch(this::isOutageItself);
    }

    private boolean isOutageItself(Throwable error) {
        for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
            // The name is compared first, because a trimmed runtime may lack the java.sql module.
            if (TYPES.contains(type.getName())
                    || usersTypes.contains(type)
                    || (type.getName().equals("java.sql.SQLException") && hasOutageState(error))) {
                return true;
            }
        }
        return false;
    }

    private static boolean hasOutageState(Object sqlException) {
        String state = ((SQLException) sqlException).getSQLState();
        return state != null && SQL_STATES.matcher(state).matches();
    }
}
