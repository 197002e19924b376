package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.internal.aeron.Proof;
import dev.millrace.cluster.internal.state.Envelope;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ProofTest {
    private static Envelope witness(int member, long term, long position) {
        return new Envelope(member, Envelope.Kind.WITNESS, 0, 0, term, position);
    }

    @Test
    void aLeaderHoldsBackWhatAReturningMembersOldTailMayHaveCommitted() {
        Proof proof = new Proof(0, 3);
        proof.onTerm(2, 0);
        proof.hold(new Proof.Held(100, 0, new byte[0]));
        proof.note(witness(2, 1, 500));
        proof.note(witness(1, 2, 99));
        assertThat(proof.release()).isNull();

        proof.note(witness(1, 2, 100));
        assertThat(proof.release()).isNotNull();
        assertThat(proof.isProved(101)).isFalse();
        proof.note(witness(2, 2, 0));
        assertThat(proof.isProved(101))
                .as("once every member has joined the term")
                .isTrue();
        proof.onTerm(3, 0);
        assertThat(proof.isProved(101)).isFalse();
    }

    @Test
    void aFollowerNeedsAWitnessOnlyAmongMoreThanThree() {
        Proof ofThree = new Proof(1, 3);
        Proof ofFive = new Proof(1, 5);
        Stream.of(ofThree, ofFive).forEach(proof -> proof.onTerm(1, 0));

        assertThat(ofThree.isProved(100)).isTrue();
        assertThat(ofFive.isProved(100)).isFalse();
        ofFive.note(witness(4, 1, 100));
        assertThat(ofFive.isProved(100)).isTrue();
    }
}
