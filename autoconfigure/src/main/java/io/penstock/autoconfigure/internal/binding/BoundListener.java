package io.penstock.autoconfigure.internal.binding;

import io.penstock.autoconfigure.internal.springkafka.ListenerShape;
import io.penstock.autoconfigure.internal.springkafka.ResultShape;
import io.penstock.internal.dispatch.Call;
import io.penstock.internal.dispatch.RecordHandler;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** A listener's code, ready for records. Closing it closes its serializers and deserializers. */
public final class BoundListener implements RecordHandler, AutoCloseable {

    private final Invoker invoker;
    private final ListenerSignature signature;
    private final DecoderFactory decoders;
    private final ResultShape results;
    private final Serdes serdes;

    BoundListener(
            Invoker invoker, ListenerSignature signature, DecoderFactory decoders, ResultShape results, Serdes serdes) {
        this.invoker = invoker;
        this.signature = signature;
        this.decoders = decoders;
        this.results = results;
        this.serdes = serdes;
    }

    @Override
    public @Nullable CompletionStage<?> handle(Call call) throws Throwable {
        return (CompletionStage<?>) invoker.invoke(call, null);
    }

    @Override
    public boolean takesBatches() {
        return signature.batch();
    }

    @Override
    public boolean publishes() {
        return results.publishes();
    }

    @Override
    public boolean acknowledges() {
        return signature.acknowledges();
    }

    public ListenerShape shape() {
        return new ListenerShape(
                signature.acknowledges(),
                decoders.decodes(RecordPart.KEY),
                decoders.decodes(RecordPart.VALUE)
                        ? signature.declared(RecordPart.VALUE).boxed()
                        : null,
                signature.declared(RecordPart.VALUE).type(),
                decoders.readsJson(),
                signature.takesString(),
                results);
    }

    @Override
    public void close() {
        serdes.close();
    }
}
