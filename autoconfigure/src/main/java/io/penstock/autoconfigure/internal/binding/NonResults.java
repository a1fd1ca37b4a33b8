package io.penstock.autoconfigure.internal.binding;

import io.penstock.autoconfigure.internal.springkafka.OptionalLibraryTypes;
import io.penstock.autoconfigure.internal.springkafka.ReplyAnnotations;
import io.penstock.container.ListenerConfigurationException;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/** The types that a listener may be tempted to return, and that the mapper would turn into JSON of no meaning. */
final class NonResults {
    private static final String FINISH_FIRST =
            "Return the result itself, or one CompletionStage that completes when the record is done (Mono has toFuture()).";
    private static final String COLLECT = "Collect the results in a List.";
    private static final String BUILD = "Return the value, or a ProducerRecord.";

    /** What to do instead, by the name of a class or of one of its supertypes. */
    private static final Map<String, String> FIXES = Map.ofEntries(
            Map.entry(Future.class.getName(), FINISH_FIRST),
            Map.entry(CompletionStage.class.getName(), FINISH_FIRST),
            Map.entry(Callable.class.getName(), FINISH_FIRST),
            Map.entry(Flow.Publisher.class.getName(), FINISH_FIRST),
            Map.entry("org.reactivestreams.Publisher", FINISH_FIRST),
            Map.entry("kotlinx.coroutines.Job", FINISH_FIRST),
            Map.entry("kotlinx.coroutines.flow.Flow", FINISH_FIRST),
            Map.entry(BaseStream.class.getName(), COLLECT),
            Map.entry(Iterator.class.getName(), COLLECT),
            Map.entry(ConsumerRecord.class.getName(), BUILD),
            Map.entry(ProducerRecord.class.getName(), "Return it by itself, or in a List."),
            Map.entry(RecordMetadata.class.getName(), BUILD));

    private NonResults() {}

    /** @throws ListenerConfigurationException if an object of this class cannot be what a method returns */
    static void refuse(Class<?> type) {
        if (!ProducerRecord.class.isAssignableFrom(type)) {
            refuseAsContent(type);
        }
    }

    /** @throws ListenerConfigurationException if an object of this class cannot be a result's key or value */
    static void refuseAsContent(Class<?> type) {
        boolean reactive = Stream.of("io.reactivex.", "io.smallrye.mutiny.").anyMatch(type.getName()::startsWith);
        Optional<String> fix = reactive
                ? Optional.of(FINISH_FIRST)
                : OptionalLibraryTypes.of(type)
                        .flatMap(name -> Stream.ofNullable(FIXES.get(name)))
                        .findFirst()
                        .or(() -> ReplyAnnotations.replacement(type));
        if (fix.isPresent()) {
            throw new ListenerConfigurationException(
                    "It returns " + type.getSimpleName() + ", which cannot be published.", fix.get());
        }
        if (type.isArray()) {
            refuseAsContent(type.getComponentType());
        }
    }
}
