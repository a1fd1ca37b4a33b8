package io.penstock.autoconfigure.internal.binding;

import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.autoconfigure.internal.springkafka.ResultShape;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.support.PenstockThreads;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * How one listener's return values become records.
 *
 * @param records null if it publishes nothing
 */
record ResultBinding(ResultShape shape, @Nullable ResultRecords records) {
    private static final Logger LOG = LoggerFactory.getLogger(ResultBinding.class);
    private static final ResultBinding NONE = new ResultBinding(ResultShape.NONE, null);

    /** Refuses results that could not be published as they are declared. */
    static ResultBinding of(
            ConfigurableApplicationContext context,
            ReturnType returned,
            ListenerSignature signature,
            ListenerSettings settings,
            Serdes serdes) {
        DispatchSettings.Output output = settings.dispatch().output();
        if (signature.acknowledges() && output.transactional()) {
            throw new ListenerConfigurationException(
                    "It takes an Acknowledgment, but under exactly-once: kafka a record is finished by the transaction that holds its results.",
                    "Remove that parameter, and return a CompletionStage to finish later. Or set penstock.listeners."
                            + settings.id() + ".exactly-once to none.");
        }
        ResolvableType result = returned.result(signature.batch());
        boolean onlyRecords = ReturnType.is(result, ProducerRecord.class);
        if (returned.isNothing()) {
            return NONE;
        }
        if (output.sendTo() == null && !onlyRecords) {
            checkNeedsNoTopic(returned, result, settings);
            return NONE;
        }
        NonResults.refuse(result.toClass());
        checkSignature(returned, signature, onlyRecords);

        ResolvableType record = result.as(ProducerRecord.class);
        ResolvableType valueType = onlyRecords ? record.getGeneric(1) : result;
        Encoder keys = encoder(context, RecordPart.KEY, record.getGeneric(0), settings, serdes);
        Encoder values = encoder(context, RecordPart.VALUE, valueType, settings, serdes);
        boolean json = values instanceof PlainEncoder plain && plain.usesMapper(valueType.toClass());
        return new ResultBinding(
                new ResultShape(!onlyRecords, onlyRecords || result.toClass() == Object.class, json ? valueType : null),
                new ResultRecords(output.sendTo(), keys, values));
    }

    /** Gives the listener's results to the dispatcher. */
    Invoker around(Invoker listener, boolean batch) {
        return records == null
                ? listener
                : new PublishingInvoker(listener, records, batch, PenstockThreads.forCaller());
    }

    /** A stage may be there only to be waited for, as that of an HTTP call or of a send is. */
    private static void checkNeedsNoTopic(ReturnType returned, ResolvableType result, ListenerSettings settings) {
        Class<?> type = result.toClass();
        if (returned.stage() && type == Object.class) {
            return;
        }
        String problem = "It returns " + (returned.stage() ? "a stage of " : "") + type.getSimpleName()
                + ", which has no topic to go to.";
        String fix = "Name one in sendTo or penstock.listeners." + settings.id()
                + ".send-to, return ProducerRecords, or declare "
                + (returned.stage() ? "a CompletionStage<?>." : "the method void.");
        if (!returned.stage() || settings.dispatch().output().transactional()) {
            NonResults.refuse(type);
            throw new ListenerConfigurationException(problem, fix);
        }
        LOG.warn("Listener '{}': {} The stage is only waited for. {}", settings.id(), problem, fix);
    }

    private static void checkSignature(ReturnType returned, ListenerSignature signature, boolean onlyRecords) {
        if (signature.acknowledges()) {
            throw new ListenerConfigurationException(
                    "It returns results and takes an Acknowledgment, which could finish a record before the broker has its results.",
                    "Remove that parameter, and return a CompletionStage to finish later.");
        }
        Class<?> whole = returned.whole().toClass();
        if (signature.batch()
                && !onlyRecords
                && !List.class.isAssignableFrom(whole)
                && whole != Collection.class
                && whole != Object.class) {
            throw new ListenerConfigurationException(
                    "It takes batches and returns " + whole.getSimpleName()
                            + ", so there is no telling whose key a result takes.",
                    "Return a List with one entry for each record, or ProducerRecords.");
        }
    }

    private static Encoder encoder(
            ConfigurableApplicationContext context,
            RecordPart part,
            ResolvableType declared,
            ListenerSettings settings,
            Serdes serdes) {
        NonResults.refuseAsContent(declared.toClass());
        String name = part.isKey()
                ? settings.properties().getKeySerializer()
                : settings.properties().getValueSerializer();
        if (name == null) {
            PlainEncoder plain = new PlainEncoder(context, part);
            plain.prepare(declared);
            return plain;
        }
        SerdeInstances<Serializer<Object>> serializers = serdes.serializers(part, name, settings.producerKeys());
        Class<?> taken = ResolvableType.forClass(Serializer.class, serializers.type())
                .getGeneric(0)
                .toClass();
        Class<?> given = ClassUtils.resolvePrimitiveIfNecessary(declared.toClass());
        if (!mayHaveInstancesInCommon(taken, given)) {
            throw new ListenerConfigurationException(
                    "The %s of its results is a %s, but %s takes a %s."
                            .formatted(part.name(), given.getName(), serializers.name(), taken.getName()),
                    "Change the return type, or set " + part.name()
                            + "-serializer for this listener; none writes text, bytes or JSON.");
        }
        return new Encoder.Serializing(serializers);
    }

    private static boolean mayHaveInstancesInCommon(Class<?> one, Class<?> other) {
        return one.isAssignableFrom(other)
                || other.isAssignableFrom(one)
                || (one.isInterface() && !Modifier.isFinal(other.getModifiers()))
                || (other.isInterface() && !Modifier.isFinal(one.getModifiers()));
    }
}
