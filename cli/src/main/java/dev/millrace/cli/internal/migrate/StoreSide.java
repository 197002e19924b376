package dev.millrace.cli.internal.migrate;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.gateway.CommandSession;
import dev.millrace.gateway.Reply;
import java.util.List;

/** The store, with no server between. */
record StoreSide(StreamStore store, CommandSession session) implements Side {
    @Override
    public List<Answer> runAll(List<List<Object>> commands) {
        return commands.stream()
                .map(command -> answerOf(
                        session.execute(command.stream().map(Side::bytesOf).toList()), command))
                .toList();
    }

    @Override
    public List<Answer> change(List<List<Object>> commands) {
        return runAll(commands);
    }

    @Override
    public List<Answer> entriesAfter(Name key, StreamId after, int count) {
        Answer streams = run("XREAD", "COUNT", count, "MAXSIZE", PAGE_BYTES, "STREAMS", key, after);
        return streams.items().isEmpty() ? List.of() : streams.get(0).get(1).items();
    }

    @Override
    public Origin originOf(Name key) {
        String place = Name.of(store.directory().toAbsolutePath().normalize().toString())
                .toString();
        return new Origin(
                place, store.findStream(key).map(MappedStream::identity).orElse(0L) + "@" + place);
    }

    @Override
    public boolean canRelease() {
        return true;
    }

    private static Answer answerOf(Reply reply, List<Object> command) {
        if (reply instanceof Reply.Failure error) {
            throw Side.refusal("The store", command, error.message().text());
        }
        if (reply instanceof Reply.Array array) {
            return new Answer(
                    array.items().stream().map(item -> answerOf(item, command)).toList());
        }
        return new Answer(
                reply instanceof Reply.Bulk bulk
                        ? Name.of(bulk.bytes())
                        : reply instanceof Reply.Int number
                                ? (Object) number.value()
                                : reply instanceof Reply.Status status ? Name.of(status.text()) : null);
    }
}
