package io.penstock.autoconfigure.internal.binding;

import io.penstock.autoconfigure.internal.json.ApplicationMapper;
import java.util.function.Function;
import org.springframework.context.ApplicationContext;
import org.springframework.core.ResolvableType;
import tools.jackson.databind.ObjectMapper;

/** Writes JSON with the application's own mapper. It is loaded only where Jackson is present. */
final class JsonWriter {
    private final ObjectMapper mapper;

    JsonWriter(ApplicationContext context) {
        this.mapper = ApplicationMapper.of(context);
    }

    /** Refuses a type whose JSON would not be what its annotations say. */
    void check(ResolvableType type) {
        Jackson2Annotations.checkForWriting(
                JsonReader.javaType(type, mapper.getTypeFactory()), mapper.serializationConfig());
    }

    /** For objects of exactly this class. */
    Function<Object, byte[]> writerFor(Class<?> type) {
        check(ResolvableType.forRawClass(type));
        return mapper.writerFor(type)::writeValueAsBytes;
    }
}
