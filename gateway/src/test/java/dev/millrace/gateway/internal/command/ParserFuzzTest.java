package dev.millrace.gateway.internal.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.millrace.StreamId;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.Reply;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.KeyPattern;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.Decimal;
import dev.millrace.gateway.internal.resp.ProtocolException;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import dev.millrace.gateway.internal.resp.RequestDecoder;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Each target checks a parser against a second, simpler one. docs/testing.md says how to fuzz for real. */
class ParserFuzzTest {
    private static final GatewayOptions LIMITS = GatewayOptions.defaults()
            .withMaxArguments(16)
            .withMaxArgumentBytes(1024)
            .withMaxRequestBytes(2048);
    private static final Pattern ID = Pattern.compile("\\s*\\+?(\\d+)(?:-\\s*\\+?(\\d+))?");

    static Stream<byte[]> requests() {
        return bytesOf(
                "*2\r\n$4\r\nECHO\r\n$0\r\n\r\nPING\r\n",
                "*0\r\n*-1\r\n\r\n*1\r\n$1025\r\n",
                "a \"\\x4g\\",
                "a 'b\\'' \"\\x41\"\n*17\r\n",
                "*1\r\n\r\n",
                "*1\r\n$1\r");
    }

    static Stream<byte[]> ids() {
        return bytesOf(
                "",
                "1-1",
                " +07- 1",
                "5-",
                "5--1",
                "(5",
                "5-*",
                "-0",
                "01",
                "18446744073709551615-18446744073709551616",
                "-9223372036854775808",
                "9223372036854775808",
                "0".repeat(128));
    }

    static Stream<byte[]> globs() {
        return bytesOf("a*b?\0axxbb", "*a*a*a*a*a*a*b\0" + "a".repeat(30), "**\0", "?\0", "[^a-\0b", "\\\0\\");
    }

    private static Stream<byte[]> bytesOf(String... texts) {
        return Stream.of(texts).map(text -> text.getBytes(ISO_8859_1));
    }

    @MethodSource("requests")
    @FuzzTest(maxDuration = "1m")
    void requestsDecodeTheSameHoweverTheyAreCutUp(byte[] input) {
        List<Object> whole = decode(input, input.length + 1);

        assertThat(decode(input, 1)).isEqualTo(whole);
        assertThat(decode(input, 7)).isEqualTo(whole);
    }

    private static List<Object> decode(byte[] input, int chunk) {
        RequestDecoder decoder = new RequestDecoder(LIMITS);
        List<Object> decoded = new ArrayList<>();
        try {
            for (int from = 0; from < input.length; from += chunk) {
                decoder.feed(ByteBuffer.wrap(input, from, Math.min(chunk, input.length - from)));
                for (List<byte[]> words = decoder.next(true); words != null; words = decoder.next(true)) {
                    assertThat(words).hasSizeBetween(1, LIMITS.maxArguments());
                    decoded.add(words.stream().map(Reply.Bulk::new).toList());
                }
                assertThat(decoder.heldBytes()).isLessThanOrEqualTo(8L * input.length);
            }
        } catch (ProtocolException e) {
            decoded.add(e.getMessage());
        }
        return decoded;
    }

    @MethodSource("ids")
    @FuzzTest(maxDuration = "1m")
    void idsAndIntegersMatchTheirGrammar(byte[] word) {
        String text = new String(word, ISO_8859_1);
        Matcher matcher = ID.matcher(text);
        List<BigInteger> parts = word.length <= 127 && matcher.matches()
                ? List.of(new BigInteger(matcher.group(1)), new BigInteger(Objects.toString(matcher.group(2), "0")))
                : List.of();
        boolean valid = !parts.isEmpty() && parts.stream().allMatch(part -> part.bitLength() <= 64);

        assertThat(Ids.isExact(word)).isEqualTo(valid);
        if (valid) {
            assertThat(Ids.start(word)).hasToString(parts.get(0) + "-" + parts.get(1));
            ReplyWriter out = new ReplyWriter(1024).id(Ids.exact(word));
            assertThat(new String(out.take(), ISO_8859_1)).endsWith("\n" + Ids.exact(word) + "\r\n");
        }
        assertThat(Ids.millisOfWildcard(word).isPresent())
                .isEqualTo(text.endsWith("-*")
                        && Ids.isExact((text.substring(0, text.length() - 1) + "0").getBytes(ISO_8859_1)));
        try {
            assertThat(Ids.end(word)).isGreaterThanOrEqualTo(StreamId.MIN);
        } catch (Refusal refusal) {
            assertThat(valid).isFalse();
        }
        boolean integer = text.matches("0|-?[1-9]\\d{0,19}") && new BigInteger(text).bitLength() < 64;
        assertThat(Decimal.parse(word, 0, word.length))
                .isEqualTo(integer ? OptionalLong.of(Long.parseLong(text)) : OptionalLong.empty());
    }

    @MethodSource("globs")
    @FuzzTest(maxDuration = "1m")
    void globsMatchAsATableOfPrefixesDoes(byte[] input) {
        String[] halves = new String(input, 0, Math.min(input.length, 200), ISO_8859_1).split("\0", 2);
        String pattern = halves[0];
        String text = halves[halves.length - 1];
        boolean matches = new KeyPattern(pattern).matches(text);
        if (pattern.contains("[") || pattern.contains("\\")) {
            assertThat(!matches || new KeyPattern("*" + pattern).matches("x" + text))
                    .isTrue();
            return;
        }
        Set<Integer> reached = Set.of(0);
        for (int i = 0; i < pattern.length(); i++) {
            char symbol = pattern.charAt(i);
            reached = reached.stream()
                    .flatMap(at -> symbol == '*'
                            ? IntStream.rangeClosed(at, text.length()).boxed()
                            : Stream.of(at + 1)
                                    .filter(next ->
                                            next <= text.length() && (symbol == '?' || text.charAt(at) == symbol)))
                    .collect(Collectors.toSet());
        }
        assertThat(matches).isEqualTo(reached.contains(text.length()));
    }
}
