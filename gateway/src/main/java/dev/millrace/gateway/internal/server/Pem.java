package dev.millrace.gateway.internal.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECKey;
import java.security.interfaces.RSAKey;
import java.util.ArrayList;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;

/** Reads certificates and keys in the forms that OpenSSL writes. */
final class Pem {
    /** A private key, and certificates of which the first is for it. */
    record Identity(PrivateKey key, List<X509Certificate> chain) {}

    private Pem() {}

    static Identity identity(Path certificates, Path keyFile) throws IOException, GeneralSecurityException {
        List<X509Certificate> chain = certificates(certificates);
        for (Object block : blocks(keyFile)) {
            if ((block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block) instanceof PrivateKeyInfo info) {
                PrivateKey key = new JcaPEMKeyConverter().getPrivateKey(info);
                if (!arePair(key, chain.get(0).getPublicKey())) {
                    throw new IOException("the key in %s is not that of the first certificate in %s"
                            .formatted(keyFile, certificates));
                }
                return new Identity(key, chain);
            }
        }
        throw new IOException(keyFile + " holds no private key, or an encrypted one");
    }

    static List<X509Certificate> certificates(Path file) throws IOException, GeneralSecurityException {
        List<X509Certificate> found = new ArrayList<>();
        for (Object block : blocks(file)) {
            if (block instanceof X509CertificateHolder holder) {
                found.add(new JcaX509CertificateConverter().getCertificate(holder));
            }
        }
        if (found.isEmpty()) {
            throw new IOException(file + " holds no certificate");
        }
        return found;
    }

    private static List<Object> blocks(Path file) throws IOException {
        if (!Files.isReadable(file)) {
            throw new IOException(file + " is missing, or this user may not read it");
        }
        List<Object> blocks = new ArrayList<>();
        // The parser would pass over a block that follows a byte order mark, and joined files can have several.
        String text = new String(Files.readAllBytes(file), UTF_8).replace("\ufeff", "");
        try (PEMParser parser = new PEMParser(new StringReader(text))) {
            for (Object block = parser.readObject(); block != null; block = parser.readObject()) {
                blocks.add(block);
            }
        }
        return blocks;
    }

    private static boolean arePair(PrivateKey key, PublicKey certified) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(
                key instanceof RSAKey
                        ? "SHA256withRSA"
                        : key instanceof ECKey ? "SHA256withECDSA" : key.getAlgorithm());
        signature.initSign(key);
        signature.update(certified.getEncoded());
        byte[] signed = signature.sign();
        try {
            signature.initVerify(certified);
            signature.update(certified.getEncoded());
            return signature.verify(signed);
        } catch (InvalidKeyException | SignatureException anotherKindOrSize) {
            return false;
        }
    }
}
