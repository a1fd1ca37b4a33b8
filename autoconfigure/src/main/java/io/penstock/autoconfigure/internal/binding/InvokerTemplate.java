package io.penstock.autoconfigure.internal.binding;

import io.penstock.internal.dispatch.Call;
import java.lang.constant.ConstantDescs;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Never used under its own name: {@link Invoker#of} defines a hidden copy of it for each listener. */
final class InvokerTemplate implements Invoker {

    private static final MethodHandle CALL = classData();

    private static MethodHandle classData() {
        try {
            return MethodHandles.classData(MethodHandles.lookup(), ConstantDescs.DEFAULT_NAME, MethodHandle.class);
        } catch (IllegalAccessException e) {
            throw new LinkageError("A class cannot read its own data", e);
        }
    }

    @Override
    public @Nullable Object invoke(Call call, @Nullable List<AdmittedRecord> admitted) throws Throwable {
        return (Object) CALL.invokeExact(call, admitted);
    }
}
