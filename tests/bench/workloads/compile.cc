// What the compiler is given: ordinary code over the standard library's templates.
#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

std::map<int, std::vector<std::string>> words_by_count(const std::string &text)
{
	std::istringstream in(text);
	std::unordered_map<std::string, int> counts;
	std::map<int, std::vector<std::string>> groups;

	for (std::string word; in >> word;)
		counts[word]++;
	for (const auto &entry : counts)
		groups[entry.second].push_back(entry.first);
	for (auto &group : groups)
		std::sort(group.second.begin(), group.second.end());
	return groups;
}
