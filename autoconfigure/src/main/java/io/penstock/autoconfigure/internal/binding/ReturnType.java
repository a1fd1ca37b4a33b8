package io.penstock.autoconfigure.internal.binding;

import io.penstock.container.ListenerConfigurationException;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;

/**
 * What a listener's method declares that it returns.
 *
 * @param stage whether the results come in a {@code CompletionStage}
 * @param whole the type without that stage, and without an {@code Optional} around it
 */
record ReturnType(boolean stage, ResolvableType whole) {
    static final ReturnType NOTHING = new ReturnType(false, ResolvableType.forClass(void.class));

    /** Refuses a type that could only stand for unfinished work, or that is no content of a record. */
    static ReturnType of(Method method, ResolvableType owner) {
        if (KotlinDetector.isSuspendingFunction(method)) {
            throw new ListenerConfigurationException(
                    "It is a suspending function, which nobody would wait for.",
                    "Return a CompletionStage that completes when the record is done.");
        }
        ResolvableType declared = ResolvableType.forMethodParameter(new MethodParameter(method, -1), owner);
        boolean stage = is(declared, CompletionStage.class);
        ResolvableType content = stage ? declared.as(CompletionStage.class).getGeneric() : declared;
        if (stage && (is(content, CompletionStage.class) || is(content, Future.class))) {
            throw new ListenerConfigurationException(
                    "It returns a stage within a stage, so its records would be committed before the inner one completes.",
                    "Flatten them, with thenCompose in place of thenApply.");
        }
        ReturnType returned = new ReturnType(stage, withoutOptional(content));
        if (!stage) {
            NonResults.refuse(returned.whole.toClass());
        }
        return returned;
    }

    boolean isNothing() {
        return Set.of("void", "java.lang.Void", "kotlin.Unit")
                .contains(whole.toClass().getName());
    }

    /**
     * The type of one result. A batch's list has an entry for each record, which may itself be a collection.
     */
    ResolvableType result(boolean batch) {
        return batch ? item(item(whole)) : item(whole);
    }

    private static ResolvableType item(ResolvableType type) {
        return is(type, Collection.class) ? withoutOptional(type.asCollection().getGeneric()) : type;
    }

    private static ResolvableType withoutOptional(ResolvableType type) {
        return is(type, Optional.class) ? type.getGeneric() : type;
    }

    static boolean is(ResolvableType type, Class<?> kind) {
        return kind.isAssignableFrom(type.toClass());
    }
}
