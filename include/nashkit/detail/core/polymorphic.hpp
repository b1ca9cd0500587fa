#pragma once

#include <concepts>
#include <memory>
#include <utility>

namespace nashkit::detail {

/// Owns an object of a type derived from `Interface`, and copies it like a value.
template <class Interface>
class Polymorphic {
 public:
  template <std::derived_from<Interface> Derived, class... Arguments>
  explicit Polymorphic(std::in_place_type_t<Derived> /*type*/, Arguments&&... arguments)
      : object_{new Derived(std::forward<Arguments>(arguments)...)},
        clone_{[](const Interface& source) -> Interface* {
          return new Derived(static_cast<const Derived&>(source));
        }} {}

  Polymorphic(const Polymorphic& other)
      : object_{other.clone_(*other.object_)}, clone_{other.clone_} {}
  Polymorphic(Polymorphic&&) noexcept = default;
  Polymorphic& operator=(const Polymorphic& other) {
    *this = Polymorphic{other};
    return *this;
  }
  Polymorphic& operator=(Polymorphic&&) noexcept = default;
  ~Polymorphic() = default;

  Interface& operator*() { return *object_; }
  Interface* operator->() { return object_.get(); }
  const Interface* operator->() const { return object_.get(); }

 private:
  std::unique_ptr<Interface> object_;
  Interface* (*clone_)(const Interface&);
};

}  // namespace nashkit::detail
