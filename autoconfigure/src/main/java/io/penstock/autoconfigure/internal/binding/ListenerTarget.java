package io.penstock.autoconfigure.internal.binding;

import static java.lang.invoke.MethodType.methodType;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The code that a listener calls, through its bean's proxy, and what it takes and returns. */
record ListenerTarget(MethodHandle handle, List<DeclaredParameter> parameters, ReturnType returned) {

    /** The annotations for which Spring runs a method on another thread. */
    private static final List<String> ASYNC =
            List.of(Async.class.getName(), "jakarta.ejb.Asynchronous", "jakarta.enterprise.concurrent.Asynchronous");

    private static final List<String> TRANSACTIONAL =
            List.of("org.springframework.transaction.annotation.Transactional", "jakarta.transaction.Transactional");

    /** The bean that is there when AspectJ weaves transactions into the classes, private methods included. */
    private static final String WOVEN_TRANSACTIONS = "org.springframework.transaction.config.internalTransactionAspect";

    static ListenerTarget of(ListenerDefinition.Target target, BeanFactory beans) {
        try {
            if (target instanceof ListenerDefinition.MethodTarget method) {
                return ofMethod(method.bean(), method.declaredType(), method.method(), beans);
            }
            ListenerDefinition.HandlerTarget handler = (ListenerDefinition.HandlerTarget) target;
            return new ListenerTarget(
                    MethodHandles.lookup()
                            .findVirtual(
                                    ListenerDefinition.Handler.class, "handle", methodType(void.class, Object.class))
                            .bindTo(handler.handler()),
                    List.of(DeclaredParameter.of(ResolvableType.forType(handler.payloadType()))),
                    ReturnType.NOTHING);
        } catch (ReflectiveOperationException e) {
            throw new ListenerConfigurationException("It cannot be called: " + e.getMessage(), "Make it public.", e);
        }
    }

    private static ListenerTarget ofMethod(Object bean, ResolvableType declaredType, Method method, BeanFactory beans)
            throws IllegalAccessException {
        Class<?> target = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
        // A wrapper that is not one of Spring's proxies does not tell what it wraps.
        Class<?> owner = method.getDeclaringClass().isAssignableFrom(target) ? target : method.getDeclaringClass();
        ReturnType returned = ReturnType.of(method, withTypeArguments(owner, declaredType));
        checkFinishesWhenItReturns(method, owner, returned);
        if (Modifier.isPrivate(method.getModifiers())
                && hasAny(method, TRANSACTIONAL)
                && !beans.containsBean(WOVEN_TRANSACTIONS)) {
            throw new ListenerConfigurationException(
                    "It is private, so its @Transactional has no effect.", "Remove that modifier.");
        }
        Method invocable = throughProxy(bean, method);
        ReflectionUtils.makeAccessible(invocable);
        List<DeclaredParameter> parameters = Arrays.stream(new AnnotatedMethod(method).getMethodParameters())
                .map(parameter -> declared(parameter, withTypeArguments(owner, declaredType)))
                .toList();
        MethodHandle handle =
                MethodHandles.lookup().unreflect(invocable).asFixedArity().bindTo(bean);
        return new ListenerTarget(
                returned.isNothing() && !returned.stage() ? MethodHandles.dropReturn(handle) : handle,
                parameters,
                returned);
    }

    /** An instance of a generic class does not know its type arguments, but its {@code @Bean} method's type does. */
    private static ResolvableType withTypeArguments(Class<?> owner, ResolvableType declaredType) {
        List<Type> passedOn = Arrays.stream(ResolvableType.forClass(owner)
                        .as(declaredType.toClass())
                        .getGenerics())
                .map(ResolvableType::getType)
                .toList();
        ResolvableType[] arguments = Arrays.stream(owner.getTypeParameters())
                .map(variable -> {
                    ResolvableType bound = ResolvableType.forType(variable);
                    ResolvableType given =
                            passedOn.contains(variable) ? declaredType.getGeneric(passedOn.indexOf(variable)) : bound;
                    // A wildcard may say less than the variable's own bound.
                    return bound.toClass().isAssignableFrom(given.toClass()) ? given : bound;
                })
                .toArray(ResolvableType[]::new);
        return ResolvableType.forClassWithGenerics(owner, arguments);
    }

    private static DeclaredParameter declared(MethodParameter parameter, ResolvableType owner) {
        parameter.initParameterNameDiscovery(new DefaultParameterNameDiscoverer());
        return DeclaredParameter.of(parameter, owner);
    }

    /** Refuses a method that runs on another thread unseen, because its record would be committed too early. */
    private static void checkFinishesWhenItReturns(Method method, Class<?> owner, ReturnType returned) {
        if (!returned.stage() && (hasAny(method, ASYNC) || hasAny(owner, ASYNC))) {
            throw new ListenerConfigurationException(
                    "It is @Async and returns " + method.getReturnType().getSimpleName()
                            + ", so its records would be committed before they are handled.",
                    "Return a CompletableFuture, or drop @Async and set dispatch: poll-then-thread-pool.");
        }
    }

    private static boolean hasAny(AnnotatedElement element, List<String> annotations) {
        return annotations.stream()
                .anyMatch(MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)::isPresent);
    }

    /** A subclass proxy runs a method that it cannot override on itself, with null fields and without advice. */
    private static void checkOverrides(Class<?> proxy, Method method) {
        int modifiers = method.getModifiers();
        if (Modifier.isFinal(modifiers) || Modifier.isPrivate(modifiers)) {
            throw new ListenerConfigurationException(
                    "It is private or final, so its bean's proxy cannot pass the call on.", "Remove that modifier.");
        }
        Class<?> declaring = method.getDeclaringClass();
        boolean samePackage = declaring.getPackageName().equals(proxy.getPackageName())
                && Objects.equals(declaring.getClassLoader(), proxy.getClassLoader());
        if (!Modifier.isPublic(modifiers) && !Modifier.isProtected(modifiers) && !samePackage) {
            throw new ListenerConfigurationException(
                    "It is package-private in another package or class loader than its bean's proxy, which therefore"
                            + " cannot pass the call on.",
                    "Make it protected or public.");
        }
    }

    private static Method throughProxy(Object bean, Method method) {
        if (Modifier.isStatic(method.getModifiers())) {
            throw new ListenerConfigurationException("It is static.", "Make it a method of the bean.");
        }
        for (Object layer = bean; layer != null; layer = AopProxyUtils.getSingletonTarget(layer)) {
            if (AopUtils.isCglibProxy(layer)) {
                checkOverrides(layer.getClass(), method);
            }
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
                            "Its bean is proxied or wrapped by interfaces, and none of them has this method.",
                            "Declare it in an interface, or, for Spring's proxies, set spring.aop.proxy-target-class=true.",
                            e));
        }
    }
}
