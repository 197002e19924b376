package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.gateway.CommandSession;
import dev.millrace.gateway.Reply;
import java.util.List;

/** The store, with no server between. */
record StoreSide(CommandSession session) implements Side {
    @Override
    public List<Answer> runAll(List<List<Object>> commands) {
        return commands.stream()
                .map(command -> answerOf(
                        session.execute(command.stream().map(Side::bytesOf).toList()), command))
                .toList();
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

    @Override
    public void close() {}
}
