package io.penstock.autoconfigure.internal.json;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.context.ApplicationContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/**
 * Chooses among the Jackson 3 mappers. Boot adds a primary one of its own unless a bean is declared as a
 * {@code JsonMapper}, so a look-up by type would pass over a bean that is declared as an {@code ObjectMapper}.
 */
public final class ApplicationMapper {

    private static final Logger LOG = LoggerFactory.getLogger(ApplicationMapper.class);

    private ApplicationMapper() {}

    /** The application's only or primary mapper for JSON; else the {@code JsonMapper} bean; else a plain one. */
    public static ObjectMapper of(ApplicationContext context) {
        List<String> own = Stream.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(context, ObjectMapper.class))
                .filter(name -> definition(context, name)
                        .map(ApplicationMapper::isOfferedByTheApplication)
                        .orElse(true))
                .filter(name -> context.getBean(name, ObjectMapper.class).tokenStreamFactory() instanceof JsonFactory)
                .toList();
        List<String> preferred = own.stream()
                .filter(name -> own.size() == 1
                        || definition(context, name)
                                .filter(AbstractBeanDefinition::isPrimary)
                                .isPresent())
                .toList();
        if (preferred.size() == 1) {
            return context.getBean(preferred.get(0), ObjectMapper.class);
        }
        ObjectMapper fallback = context.getBeanProvider(JsonMapper.class)
                .getIfAvailable(() -> JsonMapper.builder().findAndAddModules().build());
        if (!own.isEmpty() && own.stream().map(context::getBean).noneMatch(List.of(fallback)::contains)) {
            LOG.warn("Listeners read JSON with none of the mappers {}. Mark the one to use as @Primary.", own);
        }
        return fallback;
    }

    private static boolean isOfferedByTheApplication(AbstractBeanDefinition bean) {
        return bean.isAutowireCandidate()
                && bean.isDefaultCandidate()
                && !String.valueOf(bean.getFactoryBeanName()).startsWith("org.springframework.boot.");
    }

    private static Optional<AbstractBeanDefinition> definition(ApplicationContext context, String name) {
        try {
            return context.getAutowireCapableBeanFactory() instanceof ConfigurableBeanFactory beans
                            && beans.getMergedBeanDefinition(name) instanceof AbstractBeanDefinition definition
                    ? Optional.of(definition)
                    : Optional.empty();
        } catch (NoSuchBeanDefinitionException e) {
            // An object that was registered ready-made has no definition.
            return Optional.empty();
        }
    }
}
