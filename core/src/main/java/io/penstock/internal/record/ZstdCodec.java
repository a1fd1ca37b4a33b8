package io.penstock.internal.record;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.ByteArrayInputStream;
import java.io.IOException;

/** Zstandard frames. Producers stream them, so they rarely state their size. */
final class ZstdCodec implements Codec {

    private final ZstdDecompressCtx context = new ZstdDecompressCtx();

    @Override
    public int inflate(byte[] source, int length, byte[] target, int start) {
        try {
            return context.decompressByteArray(target, start, target.length - start, source, 0, length);
        } catch (ZstdException e) {
            return FAILED;
        }
    }

    @Override
    public long measure(byte[] source, int length, int limit) throws IOException {
        return Codec.drain(new ZstdInputStreamNoFinalizer(new ByteArrayInputStream(source, 0, length)), limit);
    }

    @Override
    public void close() {
        context.close();
    }
}
