package dev.millrace.cli;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.thirdparty.org.objectweb.asm.ClassReader;
import com.tngtech.archunit.thirdparty.org.objectweb.asm.ClassVisitor;
import com.tngtech.archunit.thirdparty.org.objectweb.asm.Handle;
import com.tngtech.archunit.thirdparty.org.objectweb.asm.MethodVisitor;
import com.tngtech.archunit.thirdparty.org.objectweb.asm.Opcodes;
import com.tngtech.archunit.thirdparty.org.objectweb.asm.Type;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Set;

/** ArchUnit's model does not say which interface a lambda implements, so this asks the bytecode. */
final class Lambdas {
    private Lambdas() {}

    /** The names of the interfaces that the lambdas and method references in these classes implement. */
    static Set<String> interfacesIn(Iterable<JavaClass> classes) {
        Set<String> interfaces = new HashSet<>();
        MethodVisitor collector = new MethodVisitor(Opcodes.ASM9) {
            @Override
            public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
                if (bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory")) {
                    interfaces.add(Type.getReturnType(descriptor).getClassName());
                }
            }
        };
        ClassVisitor eachMethod = new ClassVisitor(Opcodes.ASM9) {
            @Override
            public MethodVisitor visitMethod(
                    int access, String name, String descriptor, String signature, String[] exceptions) {
                return collector;
            }
        };
        for (JavaClass type : classes) {
            try {
                new ClassReader(type.getName()).accept(eachMethod, ClassReader.SKIP_DEBUG);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return interfaces;
    }
}
