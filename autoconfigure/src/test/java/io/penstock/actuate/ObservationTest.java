package io.penstock.actuate;

import static io.penstock.actuate.ServedApplication.PATIENCE;
import static io.penstock.actuate.ServedApplication.eventually;
import static io.penstock.actuate.ServedApplication.listener;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import brave.Tracing;
import brave.context.slf4j.MDCScopeDecorator;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.ThreadLocalCurrentTraceContext;
import brave.propagation.TraceContext;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BravePropagator;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.brave.bridge.W3CPropagation;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import io.penstock.container.ListenerContainer;
import io.penstock.testkit.KafkaCluster;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.context.annotation.Bean;

class ObservationTest {

    private static final KafkaCluster KAFKA = KafkaCluster.shared();
    private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
    private static final String PRODUCER_SPAN = "00f067aa0ba902b7";
    private static final List<MutableSpan> SPANS = new CopyOnWriteArrayList<>();

    @AutoClose
    private static final ServedApplication APP = new ServedApplication(Traced.class, ServedApplication.WRITABLE);

    private final String topic = KAFKA.createTopic(1);
    private final List<Map<String, String>> mdcs = new CopyOnWriteArrayList<>();

    static class Traced {

        @Bean
        Tracing tracing() {
            return Tracing.newBuilder()
                    .supportsJoin(false)
                    .propagationFactory(new W3CPropagation())
                    .currentTraceContext(ThreadLocalCurrentTraceContext.newBuilder()
                            .addScopeDecorator(MDCScopeDecorator.get())
                            .build())
                    .addSpanHandler(new SpanHandler() {
                        @Override
                        public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                            if (span.tag("listener") != null) {
                                SPANS.add(span);
                            }
                            return true;
                        }
                    })
                    .build();
        }

        @Bean
        ObservationHandler<?> traces(Tracing tracing) {
            var tracer = new BraveTracer(tracing.tracer(), new BraveCurrentTraceContext(tracing.currentTraceContext()));
            var propagator = new BravePropagator(tracing);
            return new ObservationHandler.FirstMatchingCompositeObservationHandler(
                    new PropagatingReceiverTracingObservationHandler<>(tracer, propagator),
                    new PropagatingSenderTracingObservationHandler<>(tracer, propagator));
        }
    }

    static class Forwarding {
        private final String out;

        Forwarding(String out) {
            this.out = out;
        }

        /** Passes on the record's headers, whose trace header names the wrong parent. */
        public CompletableFuture<ProducerRecord<String, String>> on(String value, Headers headers) {
            return CompletableFuture.supplyAsync(() -> new ProducerRecord<>(out, 0, "key", value, headers));
        }
    }

    @AfterEach
    void reset() {
        APP.removeListeners();
        SPANS.clear();
    }

    @ParameterizedTest
    @ValueSource(strings = {"thread-per-consumer", "poll-then-thread-pool"})
    void theProducersTraceFollowsARecordThroughRetryDeadLetterAndReplay(String dispatch) {
        KAFKA.createTopic(new NewTopic(topic + "-dlt", 1, (short) 1));
        sendTraced();
        ListenerContainer orders = APP.create(listener("orders", topic)
                .setting("observation-enabled", true)
                .setting("dispatch", dispatch)
                .setting("workers", 1)
                .setting("on-failure", "dead-letter")
                .setting("retry.max-attempts", 2)
                .handler(String.class, value -> {
                    noteMdc();
                    if (mdcs.size() <= 2) {
                        throw new IllegalStateException("refused");
                    }
                }));
        orders.awaitCaughtUp(PATIENCE);
        APP.post("penstock/orders/replay");

        eventually(() -> assertThat(SPANS)
                .extracting(MutableSpan::name)
                .containsExactlyInAnyOrder(
                        topic + " process", topic + " process", topic + "-dlt send", topic + "-dlt process"));
        assertThat(SPANS).extracting(MutableSpan::traceId).containsOnly(TRACE);
        assertThat(SPANS).extracting(MutableSpan::parentId).containsOnly(PRODUCER_SPAN);
        assertThat(SPANS)
                .filteredOn(span -> span.error() != null)
                .extracting(span -> span.tag("penstock.attempt"))
                .containsExactly("1", "2");
        assertThat(mdcs).extracting(mdc -> mdc.get("kafka.topic")).containsExactly(topic, topic, topic + "-dlt");
        Map<String, String> always =
                Map.of("traceId", TRACE, "penstock.listener", "orders", "kafka.partition", "0", "kafka.offset", "0");
        assertThat(mdcs).allSatisfy(mdc -> assertThat(mdc).containsAllEntriesOf(always));

        KAFKA.send(topic, null, "without a trace");
        orders.awaitCaughtUp(PATIENCE);
        assertThat(mdcs.get(3).get("traceId"))
                .as("the next record on that thread")
                .isNotNull()
                .isNotEqualTo(TRACE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "kafka"})
    void theTraceGoesOnIntoResults(String exactlyOnce) throws NoSuchMethodException {
        String out = KAFKA.createTopic(1);
        sendTraced();
        APP.create(listener("orders", topic)
                        .setting("observation-enabled", true)
                        .setting("exactly-once", exactlyOnce)
                        .method(new Forwarding(out), Forwarding.class.getMethod("on", String.class, Headers.class)))
                .awaitCaughtUp(PATIENCE);

        eventually(() ->
                assertThat(SPANS).extracting(MutableSpan::name).containsExactly(out + " send", topic + " process"));
        assertThat(SPANS.get(0).parentId()).isEqualTo(SPANS.get(1).id());
        assertThat(KAFKA.readCommitted(out).get(0).headers().headers("traceparent"))
                .extracting(header -> new String(header.value(), UTF_8))
                .containsExactly("00-" + TRACE + "-" + SPANS.get(0).id() + "-01");
    }

    @Test
    void nothingIsObservedByDefault() {
        sendTraced();
        APP.create(listener("orders", topic).handler(String.class, value -> noteMdc()))
                .awaitCaughtUp(PATIENCE);

        assertThat(mdcs).containsExactly(Map.of());
        assertThat(SPANS).isEmpty();
    }

    private void noteMdc() {
        mdcs.add(Objects.requireNonNullElse(MDC.getCopyOfContextMap(), Map.of()));
    }

    private void sendTraced() {
        var record = new ProducerRecord<byte[], byte[]>(topic, "traced".getBytes(UTF_8));
        record.headers().add("traceparent", ("00-" + TRACE + "-" + PRODUCER_SPAN + "-01").getBytes(UTF_8));
        KAFKA.sendAll(List.of(record));
    }
}
