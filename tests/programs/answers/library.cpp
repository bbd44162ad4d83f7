// Nearly all its time is in the standard library, below one line.
#include <algorithm>
#include <string>
#include <vector>

int main()
{
    std::vector<std::string> seen;
    for (int i = 0; i < 15000; i++) { /* loop */
        const std::string word = std::string(200, 'a') + std::to_string(100000 + i);
        if (std::find(seen.begin(), seen.end(), word) == seen.end()) /* search */
            seen.push_back(word);
    }
    return seen.size() != 15000;
}
