//! Accounts' signing keys, on the two curves that the AT Protocol allows.

use k256::ecdsa::signature::Verifier;

/// Longer than any key, and short enough that decoding base 58, which is quadratic, costs nothing.
const MAX_KEY_CHARS: usize = 128;

/// The public half of an account's signing key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PublicKey {
    /// A key on secp256k1.
    K256(k256::ecdsa::VerifyingKey),
    /// A key on NIST P-256.
    P256(p256::ecdsa::VerifyingKey),
}

impl PublicKey {
    /// Reads the `type` and `publicKeyMultibase` of a DID document's verification method.
    pub fn decode(kind: &str, multibase: &str) -> Option<Self> {
        let base58 = multibase.strip_prefix('z').filter(|digits| digits.len() <= MAX_KEY_CHARS)?;
        match (kind, &bs58::decode(base58).into_vec().ok()?[..]) {
            ("Multikey", [0xe7, 0x01, point @ ..]) | ("EcdsaSecp256k1VerificationKey2019", point) => {
                k256::ecdsa::VerifyingKey::from_sec1_bytes(point).ok().map(Self::K256)
            }
            ("Multikey", [0x80, 0x24, point @ ..]) | ("EcdsaSecp256r1VerificationKey2019", point) => {
                p256::ecdsa::VerifyingKey::from_sec1_bytes(point).ok().map(Self::P256)
            }
            _ => None,
        }
    }

    /// The JWT `alg` that this key signs with.
    pub fn algorithm(&self) -> &'static str {
        match self {
            Self::K256(_) => "ES256K",
            Self::P256(_) => "ES256",
        }
    }

    /// Whether `signature`, 64 bytes of r and s, signs `message`. As the protocol requires, s must be the low one.
    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        match self {
            Self::K256(key) => k256::ecdsa::Signature::from_slice(signature)
                .is_ok_and(|given| given == given.normalize_s() && key.verify(message, &given).is_ok()),
            Self::P256(key) => p256::ecdsa::Signature::from_slice(signature)
                .is_ok_and(|given| given == given.normalize_s() && key.verify(message, &given).is_ok()),
        }
    }
}
