package io.penstock.autoconfigure.internal.container;

import io.penstock.annotation.ConsumerListener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.io.support.ResourcePatternResolver;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.filter.AbstractTypeHierarchyTraversingFilter;
import org.springframework.core.type.filter.TypeFilter;
import org.springframework.util.ClassUtils;

/**
 * Tells whether a bean that has not been made yet could be a listener, although its declared type is none. Making all
 * such beans to find out would undo lazy initialization. So this looks for a class with listener methods that has the
 * declared type: in the application's packages, beside the bean's definition and its type, and among the classes that
 * the defining class mentions. One thread uses it.
 */
final class ListenerClassScan {

    /** The tag of a class's name in a class file's constant pool. */
    private static final int CLASS_CONSTANT = 7;

    private static final List<String> WITHOUT_LISTENERS = List.of("java.", "javax.", "jakarta.");

    private final ConfigurableListableBeanFactory beans;
    private final ResourcePatternResolver resources;
    private final MetadataReaderFactory readers;
    private final Map<String, List<Class<?>>> byPackage = new HashMap<>();
    private final Map<String, List<Class<?>>> byDefiner = new HashMap<>();

    ListenerClassScan(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        this.resources = new PathMatchingResourcePatternResolver(beans.getBeanClassLoader());
        this.readers = MetadataReaderFactory.create(beans.getBeanClassLoader());
    }

    boolean couldBeAListener(String name, Class<?> declared) {
        if (!beans.containsBeanDefinition(name) || Modifier.isFinal(declared.getModifiers())) {
            return false;
        }
        BeanDefinition definition = beans.getBeanDefinition(name);
        String definer =
                definition instanceof AnnotatedBeanDefinition annotated && annotated.getFactoryMethodMetadata() != null
                        ? annotated.getFactoryMethodMetadata().getDeclaringClassName()
                        : definition.getBeanClassName();
        boolean isSupplied = definition instanceof AbstractBeanDefinition full && full.getInstanceSupplier() != null;
        boolean isOfThatVeryClass = definition.getFactoryMethodName() == null
                && !isSupplied
                && declared.getName().equals(definer);
        if (isOfThatVeryClass || definition.getRole() != BeanDefinition.ROLE_APPLICATION || isBoots(definer)) {
            return false;
        }
        Stream<String> nearby = Stream.concat(Stream.ofNullable(definer), Stream.of(declared.getName()))
                .filter(type -> WITHOUT_LISTENERS.stream().noneMatch(type::startsWith))
                .map(ClassUtils::getPackageName);
        List<String> own = AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of();
        Stream<List<Class<?>>> candidates = Stream.concat(
                Stream.ofNullable(definer).map(type -> byDefiner.computeIfAbsent(type, this::listenerClassesNamedBy)),
                Stream.concat(own.stream(), nearby)
                        .map(root -> byPackage.computeIfAbsent(root, this::listenerClassesIn)));
        return candidates.flatMap(List::stream).anyMatch(declared::isAssignableFrom);
    }

    private static boolean isBoots(@Nullable String definer) {
        return definer != null && definer.startsWith("org.springframework.boot.");
    }

    private List<Class<?>> listenerClassesIn(String root) {
        // Subpackages of the unnamed package are not searched, because that would scan the whole class path.
        String files = root.isEmpty() ? "*.class" : ClassUtils.convertClassNameToResourcePath(root) + "/**/*.class";
        try {
            return listenerClassesAmong(
                    Stream.of(resources.getResources(ResourcePatternResolver.CLASSPATH_ALL_URL_PREFIX + files)));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot search the package " + root + " for listeners", e);
        }
    }

    private List<Class<?>> listenerClassesNamedBy(String definer) {
        try {
            ClassReader file = new ClassReader(classFile(ClassUtils.convertClassNameToResourcePath(definer))
                    .getContentAsByteArray());
            char[] buffer = new char[file.getMaxStringLength()];
            return listenerClassesAmong(IntStream.range(1, file.getItemCount())
                    .map(file::getItem)
                    .filter(offset -> offset > 0 && file.readByte(offset - 1) == CLASS_CONSTANT)
                    .mapToObj(offset -> file.readUTF8(offset, buffer))
                    .filter(path -> !path.startsWith("java/") && !path.startsWith("["))
                    .map(this::classFile));
        } catch (IOException e) {
            // A generated class has no file.
            return List.of();
        }
    }

    private Resource classFile(String path) {
        return resources.getResource(ResourcePatternResolver.CLASSPATH_URL_PREFIX + path + ".class");
    }

    private List<Class<?>> listenerClassesAmong(Stream<Resource> files) {
        return files.flatMap(file -> listenerClass(file).stream()).toList();
    }

    private Optional<Class<?>> listenerClass(Resource file) {
        try {
            MetadataReader reader = readers.getMetadataReader(file);
            return HasListenerMethods.FILTER.match(reader, readers)
                    ? Optional.of(
                            ClassUtils.forName(reader.getClassMetadata().getClassName(), beans.getBeanClassLoader()))
                    : Optional.empty();
        } catch (IOException | ClassNotFoundException | LinkageError e) {
            // No bean can be made of a class that cannot be loaded.
            return Optional.empty();
        }
    }

    /** Reads class files, so that no class is loaded but those that declare or inherit a listener method. */
    private static final class HasListenerMethods extends AbstractTypeHierarchyTraversingFilter {

        static final TypeFilter FILTER = new HasListenerMethods();

        private HasListenerMethods() {
            super(true, true);
        }

        @Override
        protected boolean matchSelf(MetadataReader reader) {
            return reader.getAnnotationMetadata().hasAnnotatedMethods(ConsumerListener.class.getName());
        }

        @Override
        protected @Nullable Boolean matchSuperClass(String name) {
            return matchInterface(name);
        }

        /** Returning null makes Spring read the type's own class file. */
        @Override
        protected @Nullable Boolean matchInterface(String name) {
            return WITHOUT_LISTENERS.stream().anyMatch(name::startsWith) ? Boolean.FALSE : null;
        }
    }
}
