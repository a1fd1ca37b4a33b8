package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.progress.CommitMetadata;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How many characters of commit metadata the broker is believed to accept. Any thread reads it; the control thread lowers it. */
public final class MetadataLimit {

    private static final Logger LOG = LoggerFactory.getLogger(MetadataLimit.class);

    private final String listenerId;
    private volatile int chars = CommitMetadata.DEFAULT_MAX_CHARS;

    public MetadataLimit(String listenerId) {
        this.listenerId = listenerId;
    }

    public int chars() {
        return chars;
    }

    public void refused(int refusedChars) {
        if (refusedChars / 2 < chars) {
            chars = refusedChars / 2;
            LOG.warn(
                    "[{}] The broker refused {} characters of commit metadata, so at most {} are stored from now on",
                    listenerId,
                    refusedChars,
                    chars);
        }
    }
}
