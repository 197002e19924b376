package dev.millrace.gateway.internal.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.agrona.AsciiEncoding.digitCount;

import dev.millrace.Name;
import dev.millrace.StreamId;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.agrona.DirectBuffer;

/** Collects one client's replies, in the protocol version that it chose. */
public final class ReplyWriter {
    private static final int FIRST_BUFFER_BYTES = 256;
    private static final int KEPT_BUFFER_BYTES = 16 << 10;
    private static final int LONGEST_HEADER_BYTES = 23;

    private final int maxReplyBytes;
    private byte[] buffer = new byte[FIRST_BUFFER_BYTES];
    private int size;
    private int replyStart;
    private boolean resp3;
    private boolean alwaysMarkVerbatim;

    public ReplyWriter(int maxReplyBytes) {
        this.maxReplyBytes = maxReplyBytes;
    }

    public boolean isResp3() {
        return resp3;
    }

    public void useResp3(boolean resp3) {
        this.resp3 = resp3;
    }

    /** Tells text from bulk strings in RESP2 too, for a reader that is not a Redis client. */
    public void alwaysMarkVerbatim() {
        alwaysMarkVerbatim = true;
    }

    /** A writer for part of the present reply, on another thread. */
    public ReplyWriter newPart() {
        ReplyWriter part = new ReplyWriter(roomBytes());
        part.resp3 = resp3;
        part.alwaysMarkVerbatim = alwaysMarkVerbatim;
        return part;
    }

    public void append(ReplyWriter part) {
        buffer = size + part.size > buffer.length ? Arrays.copyOf(buffer, 2 * size + part.size) : buffer;
        System.arraycopy(part.buffer, 0, buffer, size, part.size);
        size += part.size;
    }

    public void beginReply() {
        replyStart = size;
    }

    /** How much the present reply may still grow. Nothing here enforces it, as only a command knows how to stop. */
    public int roomBytes() {
        return maxReplyBytes - (size - replyStart);
    }

    public int size() {
        return size;
    }

    /** Takes back everything written since {@link #size} was {@code mark}. */
    public void rewind(int mark) {
        size = mark;
    }

    /** What has been written, valid until the next write. */
    public ByteBuffer view() {
        return ByteBuffer.wrap(buffer, 0, size);
    }

    public void clear() {
        size = 0;
        if (buffer.length > KEPT_BUFFER_BYTES) {
            buffer = new byte[FIRST_BUFFER_BYTES];
        }
    }

    public byte[] take() {
        byte[] bytes = Arrays.copyOf(buffer, size);
        clear();
        return bytes;
    }

    public void ok() {
        status("OK");
    }

    public void status(String text) {
        line("+" + text);
    }

    /** Errors quote arguments, whose line ends must not pass for the end of the reply. */
    public void error(String text) {
        line("-" + text.replace('\r', ' ').replace('\n', ' '));
    }

    public ReplyWriter integer(long value) {
        return header(':', value);
    }

    public ReplyWriter nil() {
        return line(resp3 ? "_" : "$-1");
    }

    public ReplyWriter nilArray() {
        return line(resp3 ? "_" : "*-1");
    }

    public ReplyWriter array(int items) {
        return header('*', items);
    }

    public ReplyWriter set(int items) {
        return header(resp3 ? '~' : '*', items);
    }

    public ReplyWriter map(int pairs) {
        return resp3 ? header('%', pairs) : header('*', 2L * pairs);
    }

    /** Makes an array of the items written since {@code mark}, when their number was not known beforehand. */
    public void wrapInArray(int mark, int items) {
        insertHeader(mark, '*', items);
    }

    /** As {@link #wrapInArray}, for RESP3's map. */
    public void wrapInMap(int mark, int pairs) {
        insertHeader(mark, '%', pairs);
    }

    public ReplyWriter bulk(String text) {
        return bulk(text.getBytes(ISO_8859_1));
    }

    public ReplyWriter bulk(Name name) {
        return bulk(name.toBytes());
    }

    public ReplyWriter bulk(byte[] bytes) {
        return header('$', bytes.length).line(bytes);
    }

    public ReplyWriter bulk(DirectBuffer bytes) {
        header('$', bytes.capacity());
        reserve(bytes.capacity() + 2);
        bytes.getBytes(0, buffer, size, bytes.capacity());
        size += bytes.capacity();
        return endLine();
    }

    public ReplyWriter id(StreamId id) {
        return id(id.millis(), id.sequence());
    }

    public ReplyWriter id(long millis, long sequence) {
        if (millis < 0 || sequence < 0) {
            return bulk(new StreamId(millis, sequence).toString());
        }
        int length = digitCount(millis) + 1 + digitCount(sequence);
        header('$', length);
        reserve(length + 2);
        putDigits(millis);
        buffer[size++] = '-';
        putDigits(sequence);
        return endLine();
    }

    public void verbatim(String text) {
        if (resp3 || alwaysMarkVerbatim) {
            header('=', text.length() + 4L).line("txt:" + text);
        } else {
            bulk(text);
        }
    }

    private void insertHeader(int mark, char type, int count) {
        int bodyEnd = size;
        header(type, count);
        byte[] header = Arrays.copyOfRange(buffer, bodyEnd, size);
        System.arraycopy(buffer, mark, buffer, mark + header.length, bodyEnd - mark);
        System.arraycopy(header, 0, buffer, mark, header.length);
    }

    private ReplyWriter header(char type, long value) {
        if (value < 0) {
            return line(type + Long.toString(value));
        }
        reserve(LONGEST_HEADER_BYTES);
        buffer[size++] = (byte) type;
        putDigits(value);
        return endLine();
    }

    private void putDigits(long value) {
        if (value < 10) {
            buffer[size++] = (byte) ('0' + value);
            return;
        }
        int first = size;
        size += digitCount(value);
        long rest = value;
        for (int i = size - 1; i >= first; i--) {
            buffer[i] = (byte) ('0' + rest % 10);
            rest /= 10;
        }
    }

    private ReplyWriter line(String text) {
        return line(text.getBytes(ISO_8859_1));
    }

    private ReplyWriter line(byte[] bytes) {
        reserve(bytes.length + 2);
        System.arraycopy(bytes, 0, buffer, size, bytes.length);
        size += bytes.length;
        return endLine();
    }

    private ReplyWriter endLine() {
        buffer[size++] = '\r';
        buffer[size++] = '\n';
        return this;
    }

    private void reserve(int bytes) {
        if (bytes > buffer.length - size) {
            buffer = Arrays.copyOf(buffer, Math.addExact(size, Math.max(bytes, size / 2)));
        }
    }
}
