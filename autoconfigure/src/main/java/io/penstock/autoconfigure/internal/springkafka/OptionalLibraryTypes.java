package io.penstock.autoconfigure.internal.springkafka;

import java.util.Arrays;
import java.util.stream.Stream;

/** Tests a class against types of a library that may be absent. */
public final class OptionalLibraryTypes {

    private OptionalLibraryTypes() {}

    /** The names of the class, and of all that it extends or implements. */
    public static Stream<String> of(Class<?> type) {
        Stream<Class<?>> direct =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()));
        return Stream.concat(Stream.of(type.getName()), direct.flatMap(OptionalLibraryTypes::of));
    }
}
