package io.penstock.autoconfigure.internal.binding;

import io.penstock.internal.dispatch.Call;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one parameter takes from a whole call. */
interface CallArgument {

    /**
     * Builds the argument.
     *
     * @param admitted what the filters let through, or null if there are no filters or interceptors
     */
    @Nullable
    Object get(Call call, @Nullable List<AdmittedRecord> admitted) throws InterruptedException;

    /** From a call's only record. */
    record Single(Argument argument) implements CallArgument {

        @Override
        public @Nullable Object get(Call call, @Nullable List<AdmittedRecord> admitted) throws InterruptedException {
            return argument.get(
                    call, 0, admitted == null ? null : admitted.get(0).record());
        }
    }

    /** A list with an element for each record of a batch. The listener may keep and change it. */
    record Each(Argument element) implements CallArgument {

        @Override
        public Object get(Call call, @Nullable List<AdmittedRecord> admitted) throws InterruptedException {
            int size = admitted == null ? call.size() : admitted.size();
            List<@Nullable Object> elements = new ArrayList<>(size);
            int i = 0;
            try {
                for (int n = 0; n < size; n++) {
                    i = admitted == null ? n : admitted.get(n).index();
                    elements.add(element.get(
                            call, i, admitted == null ? null : admitted.get(n).record()));
                }
            } catch (Throwable e) {
                call.blame(i);
                throw e;
            }
            return elements;
        }
    }
}
