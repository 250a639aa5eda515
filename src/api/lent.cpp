#include "limno/lent.h"

#include "io/loans.h"

namespace limno {

Lent::Lent() : loans_(std::make_unique<Loans>()) {}

Lent::~Lent() = default;

void Lent::add_table(const std::string& name, std::function<void(ArrowArrayStream& out)> open) {
  loans_->put_table(name, std::move(open));
}

void Lent::add_text(const std::string& name, std::string text) { loans_->put_text(name, std::move(text)); }

void Lent::add_classifier(std::string name, Classifier classifier) {
  loans_->put_classifier(std::make_shared<const LentClassifier>(std::move(name), std::move(classifier.score),
                                                                classifier.threshold, classifier.symmetric,
                                                                std::move(classifier.version)));
}

std::vector<std::string> Lent::table_names() const { return loans_->table_names(); }

bool Lent::open_table(std::string_view name, ArrowArrayStream& out) const {
  const auto open = loans_->table(std::string(name));
  if (open) (*open)(out);
  return open != nullptr;
}

std::optional<std::string> Lent::text(std::string_view name) const {
  const auto found = loans_->text(std::string(name));
  return found ? std::optional(*found) : std::nullopt;
}

}  // namespace limno
