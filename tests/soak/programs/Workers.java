import java.util.HashMap;
import java.util.stream.IntStream;

/** Keeps the compilers, the collector and a pool of threads busy. The JVM catches these nulls with SIGSEGV. */
public class Workers {
    static long compute(int seed) {
        var words = new HashMap<Integer, String>();
        long total = 0;
        for (int i = 0; i < 2000000; i++) {
            words.put(i % 50000, i % 99991 == 0 ? null : "word" + i * seed);
            try {
                total += words.get(i % 50000).length();
            } catch (NullPointerException expected) {
                total++;
            }
        }
        return total;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(1, 7).parallel().mapToLong(Workers::compute).sum());
        System.out.println(new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
    }
}
