package io.penstock.autoconfigure.internal.binding;

import static java.lang.invoke.MethodType.methodType;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The code that a listener calls, through its bean's proxy, and the parameters that it declares. */
record Callee(MethodHandle handle, List<Declared> parameters) {

    /** Annotations that would silently do nothing, and what to do instead. */
    private static final Map<String, String> UNSUPPORTED = Map.of(
            "org.springframework.messaging.handler.annotation.SendTo",
            "Send the result yourself, and return the send's CompletableFuture.",
            "org.springframework.kafka.annotation.RetryableTopic",
            "Use on-failure and retry.*; with dispatch: poll-then-thread-pool, a retry holds back only its own key.");

    static Callee of(ListenerDefinition.Target target) {
        try {
            if (target instanceof ListenerDefinition.MethodTarget method) {
                return ofMethod(method.bean(), method.method());
            }
            ListenerDefinition.HandlerTarget handler = (ListenerDefinition.HandlerTarget) target;
            return new Callee(
                    MethodHandles.lookup()
                            .findVirtual(
                                    ListenerDefinition.Handler.class, "handle", methodType(void.class, Object.class))
                            .bindTo(handler.handler()),
                    List.of(Declared.of(ResolvableType.forType(handler.payloadType()))));
        } catch (ReflectiveOperationException e) {
            throw new ListenerConfigurationException("It cannot be called: " + e.getMessage(), "Make it public.", e);
        }
    }

    private static Callee ofMethod(Object bean, Method method) throws IllegalAccessException {
        Class<?> owner = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
        checkFinishesWhenItReturns(method, owner);
        UNSUPPORTED.forEach((annotation, fix) -> {
            if (MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                    .isPresent(annotation)) {
                throw new ListenerConfigurationException(
                        "@" + ClassUtils.getShortName(annotation) + " has no effect on a @ConsumerListener.", fix);
            }
        });
        Method invocable = throughProxy(bean, method);
        ReflectionUtils.makeAccessible(invocable);
        List<Declared> parameters = Arrays.stream(new AnnotatedMethod(method).getMethodParameters())
                .map(parameter -> declared(parameter, owner))
                .toList();
        return new Callee(
                MethodHandles.lookup().unreflect(invocable).asFixedArity().bindTo(bean), parameters);
    }

    private static Declared declared(MethodParameter parameter, Class<?> owner) {
        parameter.initParameterNameDiscovery(new DefaultParameterNameDiscoverer());
        return Declared.of(parameter, owner);
    }

    /** Otherwise a record would be committed while its work is still to be done. */
    private static void checkFinishesWhenItReturns(Method method, Class<?> owner) {
        if (CompletionStage.class.isAssignableFrom(method.getReturnType())) {
            return;
        }
        if (KotlinDetector.isSuspendingFunction(method) || method.getReturnType() != void.class) {
            throw new ListenerConfigurationException(
                    "It returns " + method.getReturnType().getSimpleName() + ", which nobody would wait for or use.",
                    "Return void, or a CompletionStage that completes when the record is done (Mono has toFuture()).");
        }
        if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(owner, Async.class)) {
            throw new ListenerConfigurationException(
                    "It is @Async and returns void, so its records would be committed before they are handled.",
                    "Return a CompletableFuture, or drop @Async and set dispatch: poll-then-thread-pool.");
        }
    }

    private static Method throughProxy(Object bean, Method method) {
        int modifiers = method.getModifiers();
        if (Modifier.isStatic(modifiers)) {
            throw new ListenerConfigurationException("It is static.", "Make it a method of the bean.");
        }
        if (AopUtils.isCglibProxy(bean) && (Modifier.isFinal(modifiers) || Modifier.isPrivate(modifiers))) {
            throw new ListenerConfigurationException(
                    "It is private or final, so its bean's proxy cannot pass the call on.", "Remove that modifier.");
        }
        try {
            return AopUtils.selectInvocableMethod(method, bean.getClass());
        } catch (IllegalStateException e) {
            // The proxy's interface may declare it with a type variable, and so with other parameter types.
            return ClassUtils.getAllInterfacesAsSet(bean).stream()
                    .flatMap(type -> Arrays.stream(type.getMethods()))
                    .filter(declared -> AopUtils.getMostSpecificMethod(declared, method.getDeclaringClass())
                            .equals(method))
                    .findFirst()
                    .orElseThrow(() -> new ListenerConfigurationException(
                            "Its bean is proxied by interfaces, and none of them has this method.",
                            "Declare it in an interface, or set spring.aop.proxy-target-class=true.",
                            e));
        }
    }
}
