// A list that never changes, so that its copies can share their elements.
#pragma once

#include <algorithm>
#include <compare>
#include <memory>
#include <vector>

namespace heddle::analysis {

template <class T> class SharedList {
public:
  SharedList() = default;
  SharedList(std::vector<T> items)
      : items_(items.empty() ? nullptr : std::make_shared<const std::vector<T>>(std::move(items))) {}

  const std::vector<T>& items() const { return items_ ? *items_ : none; }
  auto begin() const { return items().begin(); }
  auto end() const { return items().end(); }
  std::size_t size() const { return items().size(); }
  bool empty() const { return !items_; }

  bool operator==(const SharedList& other) const {
    return items_ == other.items_ || items() == other.items();
  }
  std::strong_ordering operator<=>(const SharedList& other) const {
    if (items_ == other.items_) return std::strong_ordering::equal;
    return std::lexicographical_compare_three_way(begin(), end(), other.begin(), other.end());
  }

private:
  static const std::vector<T> none;
  std::shared_ptr<const std::vector<T>> items_;
};

template <class T> const std::vector<T> SharedList<T>::none;

} // namespace heddle::analysis
