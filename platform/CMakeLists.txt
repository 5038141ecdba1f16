find_package(SQLite3 REQUIRED)
find_package(spdlog REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET GLOBAL libsystemd)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

wattle_proto(wire transport/wire)

wattle_library(platform
  SOURCES base64.cpp clock.cpp control.cpp fd.cpp files.cpp log.cpp log_frames.cpp mailbox.cpp poll.cpp process.cpp
          coprocess.cpp learner.cpp password_file.cpp random.cpp sandbox.cpp service.cpp signals.cpp spawn.cpp
          unix_socket.cpp url.cpp workers.cpp
          config/agent_config.cpp config/ci_config.cpp config/coordinator_config.cpp config/docker_spellings.cpp
          config/env_file.cpp config/job_file.cpp config/job_file_writer.cpp
          config/meter_config.cpp config/toml_reader.cpp config/values.cpp
          grid/rate_source.cpp grid/rate_unit.cpp grid/series_file.cpp grid/series_layout.cpp
          reading/fields.cpp reading/fields_dates.cpp reading/stream.cpp
          sql/database.cpp sql/group_writer.cpp sql/sqlite.cpp
          transport/address.cpp transport/blobs.cpp transport/checkpoint_conversation.cpp transport/checkpoint_fetch.cpp
          transport/checkpoint_protocol.cpp transport/checkpoint_server.cpp transport/connection.cpp
          transport/enrolment.cpp transport/identity.cpp transport/join_request.cpp transport/keys.cpp
          transport/proto_attempts.cpp transport/proto_hosts.cpp transport/proto_jobs.cpp
          transport/proto_switches.cpp transport/proto_values.cpp
          transport/remote_control.cpp transport/server.cpp transport/sockets.cpp transport/token.cpp
          transport/uplink.cpp transport/versioned_file.cpp transport/wire.cpp
  PUBLIC wattle_core Threads::Threads
  PRIVATE PkgConfig::sodium PkgConfig::systemd PkgConfig::toml PkgConfig::zmq SQLite::SQLite3 spdlog::spdlog
          ZLIB::ZLIB wattle_wire_proto)

# Apart, so that only the coordinator loads libpq.
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET GLOBAL libpq)
wattle_library(postgres SOURCES sql/postgres.cpp sql/postgres_session.cpp PUBLIC wattle_platform PRIVATE PkgConfig::libpq)

pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
find_package(OpenSSL REQUIRED)
wattle_library(http
  SOURCES http.cpp http_duplex.cpp web_client.cpp
  PUBLIC wattle_platform PRIVATE OpenSSL::SSL PkgConfig::httplib)

find_package(nlohmann_json REQUIRED)
wattle_library(redfish
  SOURCES redfish/client.cpp redfish/power.cpp
  PUBLIC wattle_http nlohmann_json::nlohmann_json)

add_subdirectory(switches)
