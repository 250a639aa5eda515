#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>

// Inline, since the Arrow module links none of the layers.
namespace limno {

// The authorities that TLS trusts. An empty path leaves the choice to libcurl, whose own is fixed when it is built.
struct Certificates {
  std::string file, folder;
};

// $SSL_CERT_FILE and $SSL_CERT_DIR, or else the system's bundle, which each family of distributions keeps elsewhere.
inline Certificates trusted_certificates() {
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Limno never sets one
    return std::string(value != nullptr ? value : "");
  };
  Certificates trusted{variable("SSL_CERT_FILE"), variable("SSL_CERT_DIR")};
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem"}) {
    if (trusted.file.empty() && access(bundle, R_OK) == 0) trusted.file = bundle;
  }
  return trusted;
}

}  // namespace limno
