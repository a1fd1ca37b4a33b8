package io.penstock.autoconfigure.internal.springkafka;

import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import io.penstock.autoconfigure.internal.json.ApplicationMapper;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.core.ResolvableType;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.introspect.ClassIntrospector;

/**
 * Finds the Jackson 2 mapper beans, which no listener uses, and whether one would look for a payload's property under
 * another name. This class links to both Jacksons. An instance is one comparison, made by one thread.
 */
final class Jackson2Mappers {

    private static final String COUNTERPART =
            "Jackson 3's mapper with the same settings, such as spring.jackson.property-naming-strategy";

    private final DeserializationConfig theirs;
    private final tools.jackson.databind.DeserializationConfig ours;
    private final Set<Class<?>> visited = new HashSet<>();

    private Jackson2Mappers(DeserializationConfig theirs, tools.jackson.databind.DeserializationConfig ours) {
        this.theirs = theirs;
        this.ours = ours;
    }

    static List<UnappliedBeanFeature> find(ApplicationContext context, ResolvableType payload) {
        return BeanFactoryUtils.beansOfTypeIncludingAncestors(context, ObjectMapper.class).entrySet().stream()
                .filter(bean -> "JSON".equals(bean.getValue().getFactory().getFormatName()))
                .map(bean -> leftover(bean.getKey(), bean.getValue().getDeserializationConfig(), context, payload))
                .toList();
    }

    private static UnappliedBeanFeature leftover(
            String bean, DeserializationConfig theirs, ApplicationContext context, ResolvableType payload) {
        Optional<String> renamed = theirs.getPropertyNamingStrategy() == null
                ? Optional.empty()
                : new Jackson2Mappers(theirs, ApplicationMapper.of(context).deserializationConfig()).renamedIn(payload);
        String what = "the Jackson 2 ObjectMapper bean '" + bean + "'"
                + renamed.map(property -> ", which reads " + property).orElse("");
        return new UnappliedBeanFeature(bean, what, COUNTERPART, renamed.isPresent());
    }

    private Optional<String> renamedIn(ResolvableType type) {
        Stream<ResolvableType> arguments =
                type.hasUnresolvableGenerics() ? Stream.empty() : Stream.of(type.getGenerics());
        return renamedIn(theirs.constructType(type.toClass())).or(() -> first(arguments.map(this::renamedIn)));
    }

    private Optional<String> renamedIn(JavaType type) {
        Stream<JavaType> held = Stream.concat(
                Stream.ofNullable(type.getContentType()), type.getBindings().getTypeParameters().stream());
        return first(held.map(this::renamedIn)).or(() -> renamedInClass(type));
    }

    private Optional<String> renamedInClass(JavaType type) {
        Class<?> raw = type.getRawClass();
        if (type.isContainerType()
                || type.isEnumType()
                || type.isPrimitive()
                || raw.getName().matches("(java|tools\\.jackson)\\..*")
                || !visited.add(raw)) {
            return Optional.empty();
        }
        BeanDescription description = theirs.introspect(type);
        List<BeanPropertyDefinition> properties = description.findProperties().stream()
                .filter(BeanPropertyDefinition::couldDeserialize)
                .toList();
        Map<String, Set<String>> accepted = namesThatWeAccept(raw);
        for (BeanPropertyDefinition property : properties) {
            Set<String> names = accepted.get(property.getInternalName());
            if (names != null && !names.contains(property.getName())) {
                return Optional.of("%s.%s from '%s'"
                        .formatted(raw.getSimpleName(), property.getInternalName(), property.getName()));
            }
        }
        Stream<JavaType> subtypes =
                theirs
                        .getSubtypeResolver()
                        .collectAndResolveSubtypesByClass(theirs, description.getClassInfo())
                        .stream()
                        .map(subtype -> theirs.constructType(subtype.getType()));
        return first(Stream.concat(properties.stream().map(BeanPropertyDefinition::getPrimaryType), subtypes)
                .map(this::renamedIn));
    }

    /** For each property's name in Java, its name and its aliases in JSON. */
    private Map<String, Set<String>> namesThatWeAccept(Class<?> raw) {
        ClassIntrospector classes = ours.classIntrospectorInstance();
        tools.jackson.databind.JavaType type = ours.constructType(raw);
        Map<String, Set<String>> accepted = new HashMap<>();
        for (var property : classes.introspectForDeserialization(type, classes.introspectClassAnnotations(type))
                .findProperties()) {
            Set<String> names = accepted.computeIfAbsent(property.getInternalName(), unused -> new HashSet<>());
            names.add(property.getName());
            Stream.ofNullable(property.getPrimaryMember())
                    .flatMap(member ->
                            Stream.ofNullable(ours.getAnnotationIntrospector().findPropertyAliases(ours, member)))
                    .flatMap(List::stream)
                    .map(PropertyName::getSimpleName)
                    .forEach(names::add);
        }
        return accepted;
    }

    private static Optional<String> first(Stream<Optional<String>> findings) {
        return findings.flatMap(Optional::stream).findFirst();
    }
}
