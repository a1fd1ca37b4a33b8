package io.penstock.autoconfigure.internal.binding;

import static java.lang.invoke.MethodType.methodType;

import io.penstock.internal.dispatch.Call;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;

/** Builds a listener's arguments and calls it, as fast as code written for that one listener would. */
interface Invoker {

    /** Gives what the listener returns, which is null for a void method. */
    @Nullable
    Object invoke(Call call, @Nullable List<AdmittedRecord> admitted) throws Throwable;

    /**
     * Joins the arguments and the listener into one method handle, and gives that a class of its own to be a constant in.
     * LambdaMetafactory would do as much for one fixed shape, but cannot reach into another class loader.
     */
    static Invoker of(MethodHandle listener, List<CallArgument> arguments) {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType shape = methodType(Object.class, Call.class, List.class);
        try {
            MethodHandle get = lookup.findVirtual(CallArgument.class, "get", shape);
            MethodHandle call = listener.asFixedArity().asType(listener.type().generic());
            for (int i = arguments.size() - 1; i >= 0; i--) {
                call = MethodHandles.collectArguments(call, i, get.bindTo(arguments.get(i)));
            }
            int[] samePairForEach =
                    IntStream.range(0, 2 * arguments.size()).map(i -> i % 2).toArray();
            call = MethodHandles.permuteArguments(call, shape, samePairForEach);
            byte[] template = new ClassPathResource("InvokerTemplate.class", Invoker.class).getContentAsByteArray();
            return (Invoker) lookup.defineHiddenClassWithClassData(template, call, true)
                    .lookupClass()
                    .getDeclaredConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException | IOException e) {
            throw new IllegalStateException("Cannot compile the call to a listener", e);
        }
    }
}
