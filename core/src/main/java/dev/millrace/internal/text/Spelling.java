package dev.millrace.internal.text;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;

/** Guesses what a mistyped word was meant to be. */
public final class Spelling {
    private static final int LONGEST_COMPARED = 64;

    private Spelling() {}

    /** The candidate that is at most two slips of the finger from {@code typed}, if any. */
    public static Optional<String> closest(String typed, Collection<String> candidates) {
        return candidates.stream()
                .filter(candidate -> Math.max(typed.length(), candidate.length()) <= LONGEST_COMPARED)
                .min(Comparator.comparingInt(candidate -> editDistance(typed, candidate)))
                .filter(candidate -> editDistance(typed, candidate) <= Math.min(2, typed.length() / 2));
    }

    private static int editDistance(String first, String second) {
        int[][] cost = new int[first.length() + 1][second.length() + 1];
        for (int i = 0; i <= first.length(); i++) {
            for (int j = 0; j <= second.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int change = first.regionMatches(true, i - 1, second, j - 1, 1) ? 0 : 1;
                cost[i][j] = Math.min(cost[i - 1][j - 1] + change, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                boolean swapped = first.regionMatches(true, i - 1, second, j - 2, 1)
                        && first.regionMatches(true, i - 2, second, j - 1, 1);
                if (swapped) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[first.length()][second.length()];
    }
}
