package io.penstock.autoconfigure.internal.binding;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import io.penstock.container.ListenerConfigurationException;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.cfg.MapperConfig;

/**
 * Refuses a payload type that is annotated for Jackson 2. Jackson 3 shares that library's annotations, except for those
 * of its databind module. It passes over these without a word, and so leaves fields null.
 */
final class Jackson2Annotations {

    private static final String OLD = "com.fasterxml.jackson.databind.annotation.";
    private static final String NEW = "tools.jackson.databind.annotation.";
    private static final Set<String> FOR_WRITING_ONLY = Set.of("JsonSerialize", "JsonAppend");
    private static final Set<String> FOR_READING_ONLY =
            Set.of("JsonDeserialize", "JsonPOJOBuilder", "JsonValueInstantiator");

    private final MapperConfig<?> config;
    private final Set<String> harmless;
    private final Set<Class<?>> visited = new HashSet<>();

    private Jackson2Annotations(MapperConfig<?> config, Set<String> harmless) {
        this.harmless = harmless;
        this.config = config;
    }

    /** Looks at the type and at every type that can be part of its document. */
    static void check(JavaType type, DeserializationConfig config) {
        new Jackson2Annotations(config, FOR_WRITING_ONLY).visit(type);
    }

    static void checkForWriting(JavaType type, SerializationConfig config) {
        new Jackson2Annotations(config, FOR_READING_ONLY).visit(type);
    }

    private void visit(JavaType type) {
        if (type.isArrayType()) {
            visit(type.getContentType());
            return;
        }
        type.getBindings().getTypeParameters().forEach(this::visit);
        Class<?> raw = type.getRawClass();
        boolean isLibrarys = raw.getName().startsWith("java.") || raw.getName().startsWith("tools.jackson.");
        if (isLibrarys || !visited.add(raw)) {
            return;
        }
        // A mix-in is how an application annotates a class that it cannot change.
        if (config.findMixInClassFor(raw) == null) {
            annotatedParts(raw).forEach(part -> check(part, raw));
        }
        properties(raw).forEach(field -> visit(config.getTypeFactory().constructType(field.getGenericType())));
        Stream.concat(Stream.ofNullable(type.getSuperClass()), type.getInterfaces().stream())
                .forEach(this::visit);
        subtypes(raw).forEach(subtype -> visit(config.constructType(subtype)));
    }

    private void check(AnnotatedElement part, Class<?> owner) {
        boolean writing = config instanceof SerializationConfig;
        MergedAnnotations annotations = MergedAnnotations.from(part);
        for (MergedAnnotation<Annotation> annotation : annotations) {
            String name = annotation.getType().getSimpleName();
            if (annotation.getType().getName().startsWith(OLD)
                    && !harmless.contains(name)
                    && !annotations.isPresent(NEW + name)
                    && !isTheMappersOwnNaming(annotation)) {
                throw new ListenerConfigurationException(
                        "%s has Jackson 2's @%s, which Jackson 3 ignores, so its JSON would be %s."
                                .formatted(owner.getName(), name, writing ? "wrong" : "misread"),
                        "Import %s%s. For a class that you cannot change, give the mapper a mix-in, or set a %s."
                                .formatted(NEW, name, writing ? "serializer" : "deserializer"));
            }
        }
    }

    private boolean isTheMappersOwnNaming(MergedAnnotation<Annotation> annotation) {
        Object naming = config.getPropertyNamingStrategy();
        return naming != null
                && annotation.getType().getSimpleName().equals("JsonNaming")
                && annotation
                        .getClass("value")
                        .getSimpleName()
                        .equals(naming.getClass().getSimpleName());
    }

    private static Stream<AnnotatedElement> annotatedParts(Class<?> type) {
        Stream<AnnotatedElement> code = Stream.<Executable[]>of(
                        type.getDeclaredConstructors(), type.getDeclaredMethods())
                .flatMap(Arrays::stream)
                .flatMap(one -> Stream.concat(Stream.of(one), Arrays.stream(one.getParameters())));
        return Stream.concat(Stream.concat(Stream.of(type), properties(type)), code);
    }

    private static Stream<Field> properties(Class<?> type) {
        return Arrays.stream(type.getDeclaredFields())
                .filter(field -> !field.isSynthetic()
                        && !Modifier.isStatic(field.getModifiers())
                        && !Modifier.isTransient(field.getModifiers())
                        && !field.isAnnotationPresent(JsonIgnore.class));
    }

    private static Stream<Class<?>> subtypes(Class<?> type) {
        Stream<Class<?>> listed = Stream.ofNullable(type.getAnnotation(JsonSubTypes.class))
                .flatMap(subtypes -> Arrays.stream(subtypes.value()))
                .map(JsonSubTypes.Type::value);
        return Stream.concat(
                listed, Stream.ofNullable(type.getPermittedSubclasses()).flatMap(Arrays::stream));
    }
}
