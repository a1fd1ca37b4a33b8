package io.penstock.internal.subscription;

/** Where the fields of a record batch (message format 2) lie, in bytes from its start. All are big-endian. */
public final class BatchLayout {

    public static final int BASE_OFFSET_OFFSET = 0;
    public static final int LENGTH_OFFSET = 8;
    public static final int EPOCH_OFFSET = 12;
    public static final int MAGIC_OFFSET = 16;
    public static final int CRC_OFFSET = 17;

    /** The checksum covers everything from here to the end of the batch. */
    public static final int ATTRIBUTES_OFFSET = 21;

    public static final int LAST_OFFSET_DELTA_OFFSET = 23;
    public static final int BASE_TIMESTAMP_OFFSET = 27;
    public static final int MAX_TIMESTAMP_OFFSET = 35;
    public static final int PRODUCER_ID_OFFSET = 43;
    public static final int RECORD_COUNT_OFFSET = 57;

    /** The base offset and the length field, which the length does not count. */
    public static final int LOG_OVERHEAD = 12;

    /** What precedes the records. It is never compressed. */
    public static final int HEADER_SIZE = 61;

    public static final byte MAGIC = 2;

    public static final int CODEC_MASK = 0x07;
    public static final int LOG_APPEND_TIME_FLAG = 0x08;
    public static final int TRANSACTIONAL_FLAG = 0x10;
    public static final int CONTROL_FLAG = 0x20;

    private BatchLayout() {}
}
