// gate RULES [DATA…]: exits with 0 only if the data obeys the rules.
#include <limno/limno.h>

#include <iostream>

int main(int count, char** words) {
  if (count < 2) {
    std::cerr << "usage: gate RULES [DATA...]\n";
    return 2;
  }
  limno::CheckOptions options;
  options.rules = words[1];
  for (int at = 2; at < count; ++at) options.data.push_back(limno::data_from_argument(words[at]));

  const limno::Result result = limno::check(options);
  std::cerr << result.messages();
  std::cout << result.text();
  return result.outcome() == limno::Outcome::passed ? 0 : 1;
}
