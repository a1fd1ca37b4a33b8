package io.penstock.internal.wire;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.internal.support.StepContext;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.memory.MemoryPool;
import org.apache.kafka.common.network.ChannelBuilder;
import org.apache.kafka.common.network.ChannelMetadataRegistry;
import org.apache.kafka.common.network.KafkaChannel;
import org.jspecify.annotations.Nullable;

/**
 * Kafka's channel builder, made off the engine thread and again after a failure, so that an identity provider that is
 * down delays connections but not the application's start. Owned by the engine thread.
 */
final class Login implements ChannelBuilder {

    private static final String SUBJECT = "login";

    /** Start-up waits this long for the first login, so that a mistake in the settings fails it at once. */
    private static final Duration START_UP_WAIT = Duration.ofSeconds(2);

    private final StepContext context;
    private final BiFunction<String, SelectionKey, MemoryPool> buffers;
    private final Backoff backoff;
    private @Nullable CompletableFuture<ChannelBuilder> attempt;
    private @Nullable ChannelBuilder channels;

    /**
     * Logs in, or begins to.
     *
     * @param buffers gives the receive buffers for the connection of this id and key
     */
    Login(StepContext context, BiFunction<String, SelectionKey, MemoryPool> buffers) {
        this.buffers = buffers;
        this.context = context;
        this.backoff = new Backoff(context.clock(), 1_000, 30_000);
        String protocol = context.config().getString(CommonClientConfigs.SECURITY_PROTOCOL_CONFIG);
        if (context.dispatching() && protocol.toUpperCase(Locale.ROOT).startsWith("SASL")) {
            attempt = ConnectThreads.call(this::build);
            Throwable failure = PenstockThreads.forCaller()
                    .completeAfter(START_UP_WAIT, attempt.handle((built, error) -> error), null)
                    .join();
            if (failure instanceof ConfigException mistake) {
                throw mistake;
            }
        } else {
            channels = build();
        }
    }

    private ChannelBuilder build() {
        try {
            return KafkaClientsCompat.channelBuilder(context.config(), context.clientId());
        } catch (RuntimeException e) {
            if (Causes.chain(e).stream().anyMatch(Login::comesFromJaasParser)) {
                // The parser quotes the word that it stumbled on, which may be the password.
                throw new ConfigException("sasl.jaas.config cannot be parsed. It takes the form: "
                        + "<login module class> required name=\"value\" name=\"value\";");
            }
            throw e;
        }
    }

    private static boolean comesFromJaasParser(Throwable error) {
        return Arrays.stream(error.getStackTrace())
                .anyMatch(frame -> frame.getClassName().endsWith(".JaasConfig"));
    }

    /** Whether connections can be made. If not, this starts or follows up a login attempt. */
    boolean isReady() {
        if (channels != null) {
            return true;
        }
        if (attempt == null) {
            if (backoff.isDue()) {
                attempt = ConnectThreads.call(this::build);
                context.clock().again();
            }
        } else if (attempt.isDone()) {
            try {
                channels = attempt.join();
                context.problems().clear(SUBJECT);
            } catch (CompletionException e) {

                context.problems().raise(SUBJECT, new AuthenticationException("Login failed", Causes.unwrap(e)));
                backoff.fail();
            }
            attempt = null;
        } else {
            context.clock().wakeAt(context.clock().now() + 50);
        }
        return channels != null;
    }

    @Override
    public void configure(Map<String, ?> configs) {
        throw new UnsupportedOperationException("Configured on construction");
    }

    @Override
    public KafkaChannel buildChannel(
            String id, SelectionKey key, int maxReceiveSize, MemoryPool pool, ChannelMetadataRegistry registry) {
        return requireNonNull(channels).buildChannel(id, key, maxReceiveSize, buffers.apply(id, key), registry);
    }

    @Override
    public void close() {
        if (channels != null) {
            channels.close();
        } else if (attempt != null) {
            attempt.thenAccept(ChannelBuilder::close);
        }
    }
}
