package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.autoconfigure.internal.json.ApplicationMapper;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.support.JacksonMapperUtils;
import org.springframework.kafka.support.converter.JacksonJsonMessageConverter;
import org.springframework.kafka.support.converter.MessagingMessageConverter;
import org.springframework.kafka.support.mapping.JacksonJavaTypeMapper;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/** Decides whether binding gives a listener the values that one of spring-kafka's message converters would. */
final class MessageConverters {

    private MessageConverters() {}

    static String counterpart(ListenerShape shape) {
        return shape.takesString()
                ? "value-deserializer: StringDeserializer keeps the text as it is, with the quotes of a JSON string"
                : "value-deserializer, or the application's JsonMapper, which reads JSON: move the converter's settings"
                        + " there (spring.jackson.*), and build the converter with that bean";
    }

    static boolean isReplaced(Object converter, ListenerShape shape, ApplicationContext context) {
        // A converter of the application's own may do anything.
        if (!converter.getClass().getName().startsWith("org.springframework.kafka.support.converter.")
                || !(converter instanceof MessagingMessageConverter)
                || new DirectFieldAccessor(converter).getPropertyValue("messagingConverter") != null) {
            return false;
        }
        if (converter.getClass() == MessagingMessageConverter.class) {
            return true;
        }
        // The other converters read JSON, and would take the quotes off a string.
        return shape.readsJson() ? Json.readsAsBindingDoes(converter, context) : !shape.takesString();
    }

    /** Loaded only for a listener that reads JSON, and so only where Jackson 3 is present. */
    private static final class Json {

        static boolean readsAsBindingDoes(Object converter, ApplicationContext context) {
            if (!(converter instanceof JacksonJsonMessageConverter json)
                    || json.getTypeMapper().getTypePrecedence() != JacksonJavaTypeMapper.TypePrecedence.INFERRED
                    || !(new DirectFieldAccessor(json).getPropertyValue("jsonMapper") instanceof JsonMapper theirs)) {
                return false;
            }
            JsonMapper stock = JacksonMapperUtils.enhancedJsonMapper();
            ObjectMapper ours = ApplicationMapper.of(context);
            boolean untouched = settingsOf(theirs).equals(settingsOf(stock))
                    || settingsOf(theirs).equals(settingsOf(new JsonMapper()));
            return theirs == ours || (untouched && ours.deserializationConfig().getPropertyNamingStrategy() == null);
        }

        /** What decides how a mapper reads. */
        private static List<@Nullable Object> settingsOf(JsonMapper mapper) {
            DeserializationConfig config = mapper.deserializationConfig();
            return Arrays.asList(
                    config.getPropertyNamingStrategy(),
                    config.getEnumNamingStrategy(),
                    config.getDeserializationFeatures(),
                    config.getFormatReadFeatures(),
                    config.getDatatypeFeatures(),
                    Arrays.stream(MapperFeature.values()).map(config::isEnabled).toList(),
                    config.getDateFormat().getClass(),
                    config.getTimeZone(),
                    config.mixInCount(),
                    config.getDefaultTyper(config.constructType(Object.class)),
                    config.getDefaultVisibilityChecker().toString(),
                    config.getAnnotationIntrospector().getClass(),
                    mapper.registeredModules().stream()
                            .map(JacksonModule::getClass)
                            .toList());
        }
    }
}
