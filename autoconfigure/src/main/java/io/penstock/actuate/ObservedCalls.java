package io.penstock.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.penstock.internal.dispatch.Call;
import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.listener.RecordInfo;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * Makes each attempt and each dead letter an observation. Its parent is read from the record's headers every time, so
 * no context has to be carried from thread to thread.
 */
final class ObservedCalls implements CallObserver {

    private static final String KAFKA = "Apache Kafka";
    private static final String LISTENER = "penstock.listener";
    private static final String TOPIC = "kafka.topic";
    private static final String PARTITION = "kafka.partition";
    private static final String OFFSET = "kafka.offset";
    private static final List<String> MDC_KEYS = List.of(LISTENER, TOPIC, PARTITION, OFFSET);

    private final ObservationRegistry registry;
    private final DispatchSettings settings;
    private final PenstockThreads threads = PenstockThreads.forCaller();

    ObservedCalls(ObservationRegistry registry, DispatchSettings settings) {
        this.registry = registry;
        this.settings = settings;
    }

    /** A span has one parent, so a call with several records starts a trace of its own. */
    @Override
    public Span attempt(Call call) {
        RecordInfo record = call.info(0);
        Headers headers = call.size() == 1 ? call.block(0).headers(call.index(0)) : new RecordHeaders();
        Observation observation = describe("penstock.process", Kind.CONSUMER, headers, record.topic(), "process");
        if (call.size() > 1) {
            observation.highCardinalityKeyValue("messaging.batch.message_count", Integer.toString(call.size()));
        }
        return open(observation, record);
    }

    /** The letter keeps the record's own trace headers, so whoever reads it joins the same trace. */
    @Override
    public Span deadLetter(RecordInfo record, String deadLetterTopic, Headers headers) {
        return open(describe("penstock.dead.letter", Kind.PRODUCER, headers, deadLetterTopic, "send"), record);
    }

    private Observation describe(String name, Kind kind, Headers headers, String topic, String operation) {
        ReceiverContext<Headers> context = new ReceiverContext<>(ObservedCalls::header, kind);
        context.setCarrier(headers);
        context.setRemoteServiceName(KAFKA);
        return describe(name, context, topic, operation);
    }

    private Observation describe(String name, Observation.Context context, String topic, String operation) {
        return Observation.createNotStarted(name, () -> context, registry)
                .contextualName(topic + " " + operation)
                .lowCardinalityKeyValue("listener", settings.id())
                .lowCardinalityKeyValue("group", settings.groupId())
                .lowCardinalityKeyValue("messaging.system", "kafka")
                .lowCardinalityKeyValue("messaging.operation.type", operation)
                .lowCardinalityKeyValue("messaging.destination.name", topic);
    }

    private Span open(Observation observation, RecordInfo record) {
        String partition = Integer.toString(record.partition());
        String offset = Long.toString(record.offset());
        observation
                .highCardinalityKeyValue("messaging.destination.partition.id", partition)
                .highCardinalityKeyValue("messaging.kafka.offset", offset)
                .highCardinalityKeyValue("penstock.attempt", Integer.toString(record.attempt()))
                .start();
        Observation.Scope scope = observation.openScope();
        MDC.put(LISTENER, settings.id());
        MDC.put(TOPIC, record.topic());
        MDC.put(PARTITION, partition);
        MDC.put(OFFSET, offset);
        return new OpenSpan(observation, scope);
    }

    private static @Nullable String header(Headers headers, String name) {
        Header header = headers.lastHeader(name);
        return header == null || header.value() == null ? null : new String(header.value(), UTF_8);
    }

    /** One observation for each topic, whose trace headers take the place of any that a result was given. */
    private void observePublishing(List<ProducerRecord<byte[], byte[]>> results) {
        results.stream().collect(Collectors.groupingBy(ProducerRecord::topic)).forEach((topic, ofTopic) -> {
            SenderContext<List<ProducerRecord<byte[], byte[]>>> context = new SenderContext<>(
                    (carrier, name, value) -> ofTopic.forEach(
                            result -> result.headers().remove(name).add(name, value.getBytes(UTF_8))),
                    Kind.PRODUCER);
            context.setCarrier(ofTopic);
            context.setRemoteServiceName(KAFKA);
            describe("penstock.publish", context, topic, "send")
                    .highCardinalityKeyValue("messaging.batch.message_count", Integer.toString(ofTopic.size()))
                    .start()
                    .stop();
        });
    }

    private final class OpenSpan implements Span {
        private final Observation observation;
        private final Observation.Scope scope;

        OpenSpan(Observation observation, Observation.Scope scope) {
            this.observation = observation;
            this.scope = scope;
        }

        /** The thread that ends a stage may be in another trace, so the call's scope is opened anew. */
        @Override
        public void publishing(List<ProducerRecord<byte[], byte[]>> results) {
            threads.runHere(() -> observation.scoped(() -> observePublishing(results)));
        }

        @Override
        public void leaveThread() {
            MDC_KEYS.forEach(MDC::remove);
            scope.close();
        }

        @Override
        public void end(@Nullable Throwable error) {
            if (error != null) {
                observation.error(Causes.printable(error));
            }
            // A stage ends on a thread of the application's choosing, and handlers may need the application's classes.
            threads.runHere(observation::stop);
        }
    }
}
