package io.penstock.faults;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.Appender;
import ch.qos.logback.core.AppenderBase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.LoggerFactory;

/** Everything that any logger says at any level, with stack traces, from construction until closed. */
final class CapturedLog extends AppenderBase<ILoggingEvent> implements AutoCloseable {
    private final StringBuffer text = new StringBuffer();
    private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    private final Map<Logger, Level> levels = new HashMap<>();
    private final List<Appender<ILoggingEvent>> others = new ArrayList<>();

    CapturedLog() {
        root.iteratorForAppenders().forEachRemaining(others::add);
        others.forEach(root::detachAppender);
        start();
        root.addAppender(this);
        for (Logger logger : root.getLoggerContext().getLoggerList()) {
            if (logger.getLevel() != null) {
                levels.put(logger, logger.getLevel());
                logger.setLevel(Level.TRACE);
            }
        }
    }

    String text() {
        return text.toString();
    }

    /** Penstock's own. */
    String warnings() {
        return String.join(
                "\n",
                text().lines()
                        .filter(line -> line.startsWith("WARN io.penstock"))
                        .toList());
    }

    @Override
    protected void append(ILoggingEvent event) {
        text.append(event.getLevel() + " " + event.getLoggerName() + " " + event.getFormattedMessage() + "\n");
        text.append(ThrowableProxyUtil.asString(event.getThrowableProxy()));
    }

    @Override
    public void close() {
        levels.forEach(Logger::setLevel);
        root.detachAppender(this);
        others.forEach(root::addAppender);
    }
}
