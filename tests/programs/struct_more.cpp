// A second unit that inlines much of the standard library, some of it as struct_nests.cpp does.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace
{
struct Longer {
    bool operator()(const std::string &a, const std::string &b) const
    {
        return a.size() > b.size();
    }
};
} // namespace

std::size_t count_words(std::vector<std::string> words)
{
    std::map<std::string, int> seen;
    std::sort(words.begin(), words.end(), Longer());
    std::for_each(words.begin(), words.end(), [&](const std::string &word) { seen[word]++; });
    return seen.size();
}
