package io.penstock.autoconfigure.internal.binding;

import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.listener.RecordFilter;
import io.penstock.listener.RecordInterceptor;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import org.springframework.context.ConfigurableApplicationContext;

/** Binds listeners' code to records. */
public final class ListenerBinder {

    private final ConfigurableApplicationContext context;
    private final Map<String, Lock> serdeLocks = new ConcurrentHashMap<>();

    public ListenerBinder(ConfigurableApplicationContext context) {
        this.context = context;
    }

    /** Whether the listener's code is declared to have no results. */
    public boolean returnsNothing(ListenerDefinition.Target target) {
        return ListenerTarget.of(target, context).returned().isNothing();
    }

    /**
     * Prepares all that a call needs.
     *
     * @throws ListenerConfigurationException if no record could ever be bound
     */
    public BoundListener bind(
            ListenerDefinition.Target target,
            ListenerSettings settings,
            List<RecordFilter> filters,
            List<RecordInterceptor> interceptors) {
        ListenerTarget callee = ListenerTarget.of(target, context);
        AttributeValues attributes = new AttributeValues(
                context, target instanceof ListenerDefinition.MethodTarget method ? method.bean() : target);
        ListenerSignature signature = ListenerSignature.of(callee.parameters(), attributes);
        UncheckedConstraints.report(settings.id(), target, callee.parameters());
        Serdes serdes = new Serdes(context, serdeLocks);
        DecoderFactory decoders =
                new DecoderFactory(context, settings.dispatch().properties(), serdes);
        try {
            ArgumentFactory arguments = new ArgumentFactory(
                    context,
                    signature,
                    decoders,
                    new HeaderArguments(decoders.readers(), attributes, settings.groupId()));
            ResultBinding results = ResultBinding.of(context, callee.returned(), signature, settings, serdes);
            Invoker invoker = results.around(Invoker.of(callee.handle(), arguments.build()), signature.batch());
            if (filters.isEmpty() && interceptors.isEmpty()) {
                return new BoundListener(invoker, signature, decoders, results.shape(), serdes);
            }
            FilterAndInterceptorChain chain = new FilterAndInterceptorChain(
                    settings.id(),
                    arguments.decoder(RecordPart.KEY),
                    arguments.decoder(RecordPart.VALUE),
                    filters,
                    interceptors,
                    invoker);
            return new BoundListener((call, none) -> chain.handle(call), signature, decoders, results.shape(), serdes);
        } catch (RuntimeException e) {
            serdes.close();
            throw e;
        }
    }
}
